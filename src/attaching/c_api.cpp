#define PSOCACHE_NO_VULKAN
#include "attaching/c_api.hpp"

namespace pso::attaching {

Options options_from(const psocache_options* from) {
    const psocache_options given = as_current(from);
    Options options{.directory = given.directory != nullptr ? given.directory : "", .trace = given.trace};
    for (const char* directory : std::span(given.shipped, given.shipped != nullptr ? given.shipped_count : 0)) {
        options.disk.shipped.emplace_back(directory != nullptr ? directory : "");
    }
    options.workers.cap = given.workers != 0 ? std::optional(given.workers) : std::nullopt;
    options.workers.play = given.play_workers;
    options.early_start = given.play_workers != 0;
    options.disk.budget = given.disk_budget != 0 ? given.disk_budget : options.disk.budget;
    if (given.log != nullptr) {
        static_assert(PSOCACHE_ERROR == static_cast<int>(LogLevel::error));
        options.log = [given](LogLevel level, std::string_view text) {
            given.log(given.log_user, static_cast<psocache_log_level>(level), std::string(text).c_str());
        };
    }
    return options;
}

} // namespace pso::attaching

void psocache_get_status(const psocache_attachment* attachment, psocache_status* status) {
    const pso::Batch batch = attachment != nullptr ? attachment->attachment->precaching() : pso::Batch();
    const pso::Stats stats = attachment != nullptr ? attachment->attachment->stats() : pso::Stats();
    const pso::Headway headway = batch.headway();
    const psocache_status current{.size = status->size,
                                  .done = batch.done(),
                                  .fraction = batch.progress().fraction,
                                  .hit = stats.hit,
                                  .late = stats.late,
                                  .missed = stats.missed,
                                  .unsupported = stats.unsupported,
                                  .create_ns = static_cast<std::uint64_t>(stats.blocked.count()),
                                  .playable = headway.playable,
                                  .playable_fraction = headway.fraction,
                                  .seconds_in_hand =
                                      headway.in_hand ? std::chrono::duration<float>(*headway.in_hand).count() : -1};
    std::memcpy(status, &current, std::min(status->size, sizeof current));
}

void psocache_wait(psocache_attachment* attachment) {
    if (attachment != nullptr) {
        attachment->attachment->precaching().wait();
    }
}

void psocache_set_phase(psocache_attachment* attachment, psocache_phase phase) {
    static_assert(PSOCACHE_GAMEPLAY == static_cast<int>(pso::Phase::gameplay));
    if (attachment != nullptr) {
        attachment->attachment->set_phase(static_cast<pso::Phase>(phase));
    }
}

void psocache_end_frame(psocache_attachment* attachment) {
    if (attachment != nullptr) {
        attachment->attachment->end_frame();
    }
}

bool psocache_flush(psocache_attachment* attachment) {
    return attachment != nullptr && pso::attaching::holds_or_logs(attachment->attachment->flush(), attachment->log);
}

bool psocache_save_report(const psocache_attachment* attachment, const char* path) {
    return attachment != nullptr &&
           pso::attaching::holds_or_logs(attachment->attachment->report().save(path), attachment->log);
}

void psocache_detach(psocache_attachment* attachment) {
    delete attachment;
}
