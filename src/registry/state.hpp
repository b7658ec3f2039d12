// From the bytes of a `VulkanState` back to Vulkan's structs.
#pragma once

#include "registry/writer.hpp"

#include <memory>
#include <vector>

namespace pso::registry {

/// It owns the structs and all that they point to, and none of that moves. One thread at a time may change it.
class State {
public:
    struct Entry {
        const Struct* owner;
        std::byte* object;
    };
    /// Is given the bytes that tell a conversion from others and its create info, and answers its handle.
    using MakeConversion = FunctionRef<Result<Handle>(ByteView, const void*)>;

    /// `bytes` must outlive the result. `unsupported`: a struct is from a later version. `damaged`: no StateWriter
    /// gives these bytes. It allocates at most a few hundred bytes for each one that it reads.
    [[nodiscard]] static Result<State> decode(ByteView bytes);

    [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

    template <class Wanted>
    [[nodiscard]] const Wanted* find() const {
        const auto found = std::ranges::find(entries_, Wanted::type, [](const Entry& one) { return one.owner->type; });
        return found != entries_.end() ? reinterpret_cast<const Wanted*>(found->object) : nullptr;
    }

    /// Until this is called, the handle of each Y'CbCr conversion is the address of its create info, as `walk` needs.
    [[nodiscard]] Result<> make_conversions(MakeConversion make);

    /// Chains the structs that extend `head` to it, but for the create flags, which the caller has to complete.
    template <class Head>
    void chain_to(Head& head) {
        head.pNext = chain(static_cast<std::uint32_t>(head.sType), head.pNext);
    }

private:
    friend class StateDecoder;

    struct Conversion {
        std::byte* handle;
        ByteView name;
        const void* info;
    };

    [[nodiscard]] const void* chain(std::uint32_t base, const void* next);

    std::vector<Entry> entries_;
    std::vector<Conversion> conversions_;
    std::vector<std::vector<std::uint64_t>> memory_;
};

/// Is shown all that a State holds. A path is like "VkSampleLocationsInfoEXT.pSampleLocations[2].x".
class Visitor {
public:
    virtual ~Visitor() = default;

    /// A struct of a chain.
    virtual void enter(std::string_view path, const Struct& owner, const std::byte* object) = 0;
    virtual void number(std::string_view path, const Member& member, std::uint64_t bits) = 0;
    virtual void null_pointer(std::string_view path, const Struct& owner, const Member& member,
                              const std::byte* object) = 0;
};

void walk(const State& state, Visitor& visitor);

} // namespace pso::registry
