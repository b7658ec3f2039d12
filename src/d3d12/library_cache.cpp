// The blob is the magic, a count, each pipeline's name and revision, zeros up to a multiple of 16, then the library.
//
// A library can neither list, replace nor remove its entries, and answers a missing one just like a mismatched one.
// Our index tells the two apart, and a refused entry is superseded under its next revision.
#include "d3d12/state_cache.hpp"

#include "base/text.hpp"

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

namespace pso::d3d12 {
namespace {

constexpr std::string_view library_magic = "DXL1";
constexpr std::size_t library_alignment = 16;

using Revisions = std::map<Digest, std::uint64_t>;

std::size_t padding_after(std::size_t size) {
    return (library_alignment - size % library_alignment) % library_alignment;
}

std::wstring entry_name(Digest name, std::uint64_t revision) {
    return platform::widen(fmt::format("{}.{}", to_string(name), revision));
}

/// A library reads its blob for as long as it lives, which the pipelines loaded from it may prolong. So the library
/// itself holds one of these, as private data.
class BlobOwner final : public IUnknown {
public:
    static constexpr GUID slot{0x6b1f0c52, 0x93ad, 0x4e07, {0xb6, 0x48, 0x2d, 0x71, 0xc5, 0x0e, 0x9a, 0x34}};

    explicit BlobOwner(Bytes blob) : blob_(std::move(blob)) {}

    [[nodiscard]] ByteView bytes() const { return blob_; }

    HRESULT STDMETHODCALLTYPE QueryInterface(REFIID wanted, void** object) override {
        *object = wanted == __uuidof(IUnknown) ? this : nullptr;
        if (*object == nullptr) {
            return E_NOINTERFACE;
        }
        AddRef();
        return S_OK;
    }
    ULONG STDMETHODCALLTYPE AddRef() override { return ++references_; }
    ULONG STDMETHODCALLTYPE Release() override {
        const ULONG left = --references_;
        if (left == 0) {
            delete this;
        }
        return left;
    }

private:
    ~BlobOwner() = default;

    Bytes blob_;
    /// Sequentially consistent, so every holder's reads of the blob come before it is freed.
    std::atomic<ULONG> references_{0};
};

class LibraryCache final : public StateCache {
public:
    LibraryCache(const ComPtr<BlobOwner>& blob, const ComPtr<ID3D12PipelineLibrary>& library, Revisions revisions)
        : blob_(blob), library_(library), revisions_(std::move(revisions)) {}

    Result<Obtained> obtain(const Request& request, Digest name) override {
        std::unique_lock lock(mutex_);
        // A library must not load one pipeline twice at once.
        load_ended_.wait(lock, [&] { return !loading_.contains(name); });
        if (const auto waiting = unstored_.find(name); waiting != unstored_.end()) {
            return Obtained{waiting->second.state, Hit::yes};
        }
        std::uint64_t next_revision = 0;
        if (const auto stored = revisions_.find(name); stored != revisions_.end()) {
            const std::uint64_t revision = stored->second;
            Result<PipelineState> state = load(lock, request, name, revision);
            if (state) {
                return Obtained{*std::move(state), Hit::yes};
            }
            if (state.error().code == Errc::out_of_memory || state.error().code == Errc::device_lost) {
                return state.error();
            }
            next_revision = revision + 1;
        }
        lock.unlock();

        Result<PipelineState> state = request.create();
        if (!state) {
            return state.error();
        }
        lock.lock();
        unstored_.try_emplace(name, Unstored{*state, next_revision});
        lock.unlock();
        // During an export it stays in the queue, for the next store or export.
        if (const std::unique_lock storing(storing_, std::try_to_lock); storing) {
            store_queued();
        }
        return Obtained{*std::move(state), Hit::no};
    }

    Result<Bytes> serialize() override {
        const std::lock_guard no_stores(storing_);
        store_queued();
        if (revisions_.empty()) {
            return Bytes(); // Some runtimes fail to serialise an empty library.
        }
        Writer index;
        index.raw(as_bytes(library_magic));
        index.varint(revisions_.size());
        for (const auto& [name, revision] : revisions_) {
            index.id(name);
            index.varint(revision);
        }
        const std::size_t start = index.size() + padding_after(index.size());
        const std::size_t size = library_->GetSerializedSize();
        Bytes blob = std::move(index).take();
        blob.resize(start + size);
        if (const HRESULT code = library_->Serialize(blob.data() + start, size); FAILED(code)) {
            return error_of(code, "serialise the pipeline library");
        }
        return blob;
    }

private:
    struct Unstored {
        PipelineState state;
        std::uint64_t revision;
    };

    /// Unlocks meanwhile.
    [[nodiscard]] Result<PipelineState> load(std::unique_lock<std::mutex>& lock, const Request& request, Digest name,
                                             std::uint64_t revision) {
        loading_.insert(name);
        lock.unlock();
        Result<PipelineState> state = request.load(*library_.Get(), entry_name(name, revision).c_str());
        lock.lock();
        loading_.erase(name);
        load_ended_.notify_all();
        return state;
    }

    /// With `storing_` held. A failure costs only a compile in the next launch.
    void store_queued() {
        std::unique_lock lock(mutex_);
        while (!unstored_.empty()) {
            const auto [name, entry] = *unstored_.begin();
            // Two threads may have compiled it.
            if (const auto stored = revisions_.find(name);
                stored == revisions_.end() || stored->second < entry.revision) {
                lock.unlock();
                const HRESULT code =
                    library_->StorePipeline(entry_name(name, entry.revision).c_str(), entry.state.Get());
                lock.lock();
                if (SUCCEEDED(code)) {
                    revisions_[name] = entry.revision;
                }
            }
            unstored_.erase(name);
        }
    }

    ComPtr<BlobOwner> blob_; ///< Also held here, so that it outlasts the library's own destructor.
    ComPtr<ID3D12PipelineLibrary> library_;

    /// Keeps the library from outgrowing the size that it has just reported. Only an export waits for it.
    std::mutex storing_;
    std::mutex mutex_;
    std::condition_variable load_ended_;
    std::set<Digest> loading_;
    std::map<Digest, Unstored> unstored_;
    Revisions revisions_; ///< Changed under both mutexes, so either is enough to read it.
};

/// Leaves `blob` at the library's own bytes.
Result<Revisions> read_index(ByteView& blob) {
    Revisions revisions;
    if (blob.empty()) {
        return revisions;
    }
    Reader in(blob);
    const bool ours = as_text(in.raw(library_magic.size())) == library_magic;
    for (std::size_t left = ours ? in.count(sizeof(Digest)) : 0; left > 0 && in.ok(); --left) {
        const auto name = in.id<Digest>();
        revisions[name] = in.varint();
    }
    (void)in.raw(padding_after(blob.size() - in.rest().size()));
    blob = in.rest();
    if (!ours || blob.empty()) {
        return Error{Errc::damaged, "the data is not a D3D12 pipeline library"};
    }
    return revisions;
}

} // namespace

Result<std::unique_ptr<DriverCache>> open_library_cache(ID3D12Device1& device, Bytes blob) {
    const ComPtr<BlobOwner> owner(new BlobOwner(std::move(blob)));
    ByteView bytes = owner->bytes();
    Result<Revisions> revisions = read_index(bytes);
    if (!revisions) {
        return revisions.error();
    }
    ComPtr<ID3D12PipelineLibrary> library;
    HRESULT code =
        device.CreatePipelineLibrary(bytes.empty() ? nullptr : bytes.data(), bytes.size(), IID_PPV_ARGS(&library));
    if (SUCCEEDED(code)) {
        code = library->SetPrivateDataInterface(BlobOwner::slot, owner.Get());
    }
    if (FAILED(code)) {
        return error_of(code, "open the pipeline library");
    }
    return std::unique_ptr<DriverCache>(std::make_unique<LibraryCache>(owner, library, *std::move(revisions)));
}

} // namespace pso::d3d12
