// An ID3D12PipelineLibrary holds every pipeline that it has stored or loaded for as long as it lives, so that no
// eviction would free anything. So none outlives one call here. To keep that cheap the entries are spread over small
// volumes, each of which is one serialised library.
//
// A library can neither list, replace nor remove its entries, and answers a missing one just like a mismatched one.
// Our index tells the two apart, and a refused entry is superseded under its next revision.
//
// The blob is the magic; a count, and each pipeline's name, revision and volume; a count, and each volume's size; and
// then the volumes, each after zeros up to a multiple of 16. The first version has no volume numbers or sizes, and the
// rest of it is one volume.
#include "d3d12/state_cache.hpp"

#include "base/text.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace pso::d3d12 {
namespace {

constexpr std::string_view first_library_magic = "DXL1";
constexpr std::string_view library_magic = "DXL2";
constexpr std::size_t library_alignment = 16;
/// A volume takes no more entries once it has this many bytes. Pipelines share code only within a volume.
constexpr std::size_t full_volume = std::size_t{256} << 10;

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

struct Volume {
    ComPtr<BlobOwner> owner{};
    ByteView bytes{};  ///< They lie in those of `owner`.
    bool busy = false; ///< A thread is adding to it.
};

struct Place {
    std::uint64_t revision = 0;
    std::size_t volume = 0;
};

struct Shelf {
    std::map<Digest, Place> places{};
    std::vector<Volume> volumes{};
};

Result<ComPtr<ID3D12PipelineLibrary>> open_volume(ID3D12Device1& device, const Volume& volume) {
    ComPtr<ID3D12PipelineLibrary> library;
    HRESULT code = device.CreatePipelineLibrary(volume.bytes.empty() ? nullptr : volume.bytes.data(),
                                                volume.bytes.size(), IID_PPV_ARGS(&library));
    if (SUCCEEDED(code) && volume.owner) {
        code = library->SetPrivateDataInterface(BlobOwner::slot, volume.owner.Get());
    }
    return FAILED(code) ? Result<ComPtr<ID3D12PipelineLibrary>>(error_of(code, "open the pipeline library")) : library;
}

/// Nobody waits for a call of the runtime on another thread.
class LibraryCache final : public StateCache {
public:
    LibraryCache(ID3D12Device1& device, Shelf shelf) : device_(device), shelf_(std::move(shelf)) {}

    Result<Obtained> obtain(const Request& request, Digest name, Otherwise otherwise) override {
        const auto [place, volume] = find(name);
        if (place) {
            const Result<ComPtr<ID3D12PipelineLibrary>> library = open_volume(device_, volume);
            Result<PipelineState> state =
                library ? request.load(*library->Get(), entry_name(name, place->revision).c_str()) : library.error();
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
        if (!place || otherwise == Otherwise::replace) {
            store(name, place ? place->revision + 1 : 0, *state->Get());
        }
        return Obtained{*std::move(state), Hit::no};
    }

    Result<Bytes> serialize() override {
        std::unique_lock lock(mutex_);
        const Shelf shelf = shelf_;
        lock.unlock();
        if (shelf.places.empty()) {
            return Bytes();
        }
        Writer out;
        out.raw(as_bytes(library_magic));
        out.varint(shelf.places.size());
        for (const auto& [name, place] : shelf.places) {
            out.id(name);
            out.varint(place.revision);
            out.varint(place.volume);
        }
        out.varint(shelf.volumes.size());
        for (const Volume& volume : shelf.volumes) {
            out.varint(volume.bytes.size());
        }
        for (const Volume& volume : shelf.volumes) {
            out.raw(Bytes(padding_after(out.size())));
            out.raw(volume.bytes);
        }
        return std::move(out).take();
    }

private:
    [[nodiscard]] std::pair<std::optional<Place>, Volume> find(Digest name) {
        const std::lock_guard lock(mutex_);
        const auto found = shelf_.places.find(name);
        return found == shelf_.places.end()
                   ? std::pair<std::optional<Place>, Volume>()
                   : std::pair(std::optional(found->second), shelf_.volumes[found->second.volume]);
    }

    /// A failure costs only a compile in the next launch.
    void store(Digest name, std::uint64_t revision, ID3D12PipelineState& state) {
        std::unique_lock lock(mutex_);
        // Two threads may have compiled it.
        if (const auto stored = shelf_.places.find(name);
            stored != shelf_.places.end() && stored->second.revision >= revision) {
            return;
        }
        std::vector<Volume>& volumes = shelf_.volumes;
        const auto has_room = [](const Volume& one) { return !one.busy && one.bytes.size() < full_volume; };
        const auto number = static_cast<std::size_t>(std::ranges::find_if(volumes, has_room) - volumes.begin());
        volumes.resize(std::max(volumes.size(), number + 1));
        const Volume before = volumes[number];
        volumes[number].busy = true;
        lock.unlock();

        std::optional<Volume> after = with_entry(before, entry_name(name, revision), state);

        lock.lock();
        volumes[number] = after.value_or(before);
        if (after) {
            shelf_.places[name] = {revision, number};
        }
    }

    [[nodiscard]] std::optional<Volume> with_entry(const Volume& volume, const std::wstring& name,
                                                   ID3D12PipelineState& state) const {
        const Result<ComPtr<ID3D12PipelineLibrary>> library = open_volume(device_, volume);
        if (!library || FAILED((*library)->StorePipeline(name.c_str(), &state))) {
            return std::nullopt;
        }
        Bytes bytes((*library)->GetSerializedSize());
        if (FAILED((*library)->Serialize(bytes.data(), bytes.size()))) {
            return std::nullopt;
        }
        const ComPtr<BlobOwner> owner(new BlobOwner(std::move(bytes)));
        return Volume{owner, owner->bytes()};
    }

    ID3D12Device1& device_;
    std::mutex mutex_;
    Shelf shelf_;
};

Result<Shelf> read_shelf(Bytes blob) {
    Shelf shelf;
    if (blob.empty()) {
        return shelf;
    }
    const ComPtr<BlobOwner> owner(new BlobOwner(std::move(blob)));
    Reader in(owner->bytes());
    const std::string_view magic = as_text(in.raw(library_magic.size()));
    const bool has_volumes = magic == library_magic;
    if (!has_volumes && magic != first_library_magic) {
        in.fail();
    }
    for (std::size_t left = in.count(sizeof(Digest)); left > 0 && in.ok(); --left) {
        Place& place = shelf.places[in.id<Digest>()];
        place.revision = in.varint();
        place.volume = has_volumes ? in.count() : 0;
    }
    std::vector<std::uint64_t> sizes(has_volumes ? in.count() : 1);
    for (std::uint64_t& size : sizes) {
        size = has_volumes ? in.varint() : 0;
    }
    for (const std::uint64_t size : sizes) {
        (void)in.raw(padding_after(owner->bytes().size() - in.rest().size()));
        shelf.volumes.push_back({owner, in.raw(has_volumes ? size : in.rest().size())});
    }
    const auto is_lost = [&](const auto& entry) {
        return entry.second.volume >= sizes.size() || shelf.volumes[entry.second.volume].bytes.empty();
    };
    if (!in.finished() || std::ranges::any_of(shelf.places, is_lost)) {
        return Error{Errc::damaged, "the data is not a set of D3D12 pipeline libraries"};
    }
    return shelf;
}

} // namespace

Result<std::unique_ptr<DriverCache>> open_library_cache(ID3D12Device1& device, Bytes blob) {
    Result<Shelf> shelf = read_shelf(std::move(blob));
    if (!shelf) {
        return shelf.error();
    }
    // One runtime wrote all of the volumes, so one of them shows whether it is still the same.
    const Volume trial = shelf->places.empty() ? Volume{} : shelf->volumes[shelf->places.begin()->second.volume];
    if (const Result<ComPtr<ID3D12PipelineLibrary>> library = open_volume(device, trial); !library) {
        return library.error();
    }
    return std::unique_ptr<DriverCache>(std::make_unique<LibraryCache>(device, *std::move(shelf)));
}

} // namespace pso::d3d12
