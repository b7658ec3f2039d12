// The blob is the magic, a count, then each pipeline's name and sized bytes, in the order of the names.
#include "d3d12/state_cache.hpp"

#include <map>
#include <mutex>

namespace pso::d3d12 {
namespace {

constexpr std::string_view blobs_magic = "DXB1";

class BlobCache final : public StateCache {
public:
    /// Shared, so that a creation can go on using one that has been replaced.
    using Entries = std::map<Digest, std::shared_ptr<const Bytes>>;

    explicit BlobCache(Entries entries) : entries_(std::move(entries)) {}

    Result<Obtained> obtain(const Request& request, Digest name, Otherwise otherwise) override {
        const std::shared_ptr<const Bytes> cached = find(name);
        if (cached != nullptr) {
            Result<PipelineState> state = request.create(*cached);
            if (state) {
                return Obtained{*std::move(state), Hit::yes};
            }
            if (spares_the_entry(state.error())) {
                return state.error();
            }
        }
        Result<PipelineState> state = otherwise != Otherwise::give_up ? request.create() : Error{Errc::not_found};
        if (!state) {
            return state.error();
        }
        if (cached == nullptr || otherwise == Otherwise::replace) {
            keep(name, *state->Get());
        }
        return Obtained{*std::move(state), Hit::no};
    }

    Result<Bytes> serialize() override {
        std::unique_lock lock(mutex_);
        const Entries entries = entries_;
        lock.unlock();
        if (entries.empty()) {
            return Bytes();
        }
        Writer out;
        out.raw(as_bytes(blobs_magic));
        out.varint(entries.size());
        for (const auto& [name, bytes] : entries) {
            out.id(name);
            out.sized(*bytes);
        }
        return std::move(out).take();
    }

private:
    [[nodiscard]] std::shared_ptr<const Bytes> find(Digest name) {
        const std::lock_guard lock(mutex_);
        const auto found = entries_.find(name);
        return found == entries_.end() ? nullptr : found->second;
    }

    void keep(Digest name, ID3D12PipelineState& state) {
        ComPtr<ID3DBlob> blob;
        if (FAILED(state.GetCachedBlob(&blob)) || !blob || blob->GetBufferSize() == 0) {
            return;
        }
        const auto* const first = static_cast<const std::byte*>(blob->GetBufferPointer());
        auto bytes = std::make_shared<const Bytes>(first, first + blob->GetBufferSize());
        const std::lock_guard lock(mutex_);
        entries_[name] = std::move(bytes);
    }

    std::mutex mutex_;
    Entries entries_;
};

} // namespace

Result<std::unique_ptr<DriverCache>> open_blob_cache(ByteView blob) {
    BlobCache::Entries entries;
    if (!blob.empty()) {
        Reader in(blob);
        const bool ours = as_text(in.raw(blobs_magic.size())) == blobs_magic;
        for (std::size_t left = ours ? in.count(sizeof(Digest)) : 0; left > 0 && in.ok(); --left) {
            const auto name = in.id<Digest>();
            const ByteView bytes = in.sized();
            entries[name] = std::make_shared<const Bytes>(bytes.begin(), bytes.end());
        }
        if (!ours || !in.finished()) {
            return Error{Errc::damaged, "the data is not a set of cached D3D12 blobs"};
        }
    }
    return std::unique_ptr<DriverCache>(std::make_unique<BlobCache>(std::move(entries)));
}

} // namespace pso::d3d12
