// The bytes of the engine's modules, layouts and passes, from their creation until a recorded pipeline uses them. A
// game may make many more modules than it draws with, and those are not worth a file.
#pragma once

#include "base/hash.hpp"
#include "runtime/partitioned.hpp"
#include "store/captured.hpp"

#include <atomic>

namespace pso::attaching {

/// Any thread may call any function.
class Holdings {
public:
    /// An asset can be used for as long as one of these lives. None may outlive the Holdings.
    struct Holding {
        list::AssetId id;
        std::shared_ptr<const void> bytes;
    };

    Holdings(store::Captured& captured, const Options& options);

    [[nodiscard]] Holding hold(list::AssetKind kind, ByteView bytes);
    /// Has the asset saved before any row that is recorded from now on.
    [[nodiscard]] Result<> use(list::AssetKey key);

private:
    struct Copy;
    struct Entry {
        std::weak_ptr<Copy> copy;
        bool captured = false;
    };
    struct Hash {
        std::size_t operator()(const list::AssetKey& key) const noexcept { return IdHash()(key.id); }
    };

    store::Captured& captured_;
    const bool records_;
    /// How much may still be captured before it is used, when there is no room to hold it. These two order nothing.
    std::atomic<std::int64_t> room_on_disk_;
    std::atomic<std::size_t> held_{0};
    runtime::Partitioned<list::AssetKey, Entry, Hash> entries_;
};

} // namespace pso::attaching
