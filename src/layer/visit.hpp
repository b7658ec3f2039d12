#pragma once

#include "platform/thread.hpp"

#include <psocache/vulkan_attach.hpp>

#include <sys/types.h>

#include <mutex>
#include <string>

namespace pso::layer {

/// The layer's attachment to one device of a program that knows nothing of it, and so may end at any moment.
class Visit {
public:
    /// Null, with the reason logged, if it cannot attach. It gives precaching the time that the settings allow.
    [[nodiscard]] static std::unique_ptr<Visit> begin(const vulkan::Config& config);

    Visit(std::unique_ptr<vulkan::Attachment> attachment, std::string report_path);
    ~Visit() { finish(); }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    /// Any thread may call it.
    void end_frame();
    /// Saves the cache and the report for the last time. The program may go on creating pipelines.
    void finish();

private:
    void keep_reporting();

    const std::unique_ptr<vulkan::Attachment> attachment_;
    const std::string report_path_;
    const pid_t process_;
    std::mutex frame_mutex_;
    std::mutex finish_mutex_; ///< One thread may exit while another destroys the device.
    bool finished_ = false;
    platform::Semaphore stop_reporting_;
    std::unique_ptr<platform::Thread> reporter_;
};

} // namespace pso::layer
