// The COM objects behind a StrictDevice.
#pragma once

#include "d3d12/strict_device.hpp"

namespace pso::d3d12::test {

/// Counts references, and answers to the `Known` interfaces.
template <class Interface, class... Known>
class Counted : public Interface {
public:
    explicit Counted(StrictState& state) : state_(state) { ++state_.objects; }
    virtual ~Counted() { --state_.objects; }

    HRESULT STDMETHODCALLTYPE QueryInterface(REFIID wanted, void** object) override {
        const bool known = ((wanted == __uuidof(IUnknown)) || ... || (wanted == __uuidof(Known)));
        *object = known ? this : nullptr;
        references_ += known ? 1 : 0;
        return known ? S_OK : E_NOINTERFACE;
    }
    ULONG STDMETHODCALLTYPE AddRef() override { return ++references_; }
    ULONG STDMETHODCALLTYPE Release() override {
        const ULONG left = --references_;
        if (left == 0) {
            delete this;
        }
        return left;
    }

protected:
    StrictState& state_;

private:
    /// Sequentially consistent, so every use comes before the deletion.
    std::atomic<ULONG> references_{0};
};

/// For a method that the backend has no business calling.
inline HRESULT unexpected(const char* method) {
    ADD_FAILURE() << method << " was called";
    return E_NOTIMPL;
}

#define PSOCACHE_UNEXPECTED(Type, method, ...)                                                                         \
    Type STDMETHODCALLTYPE method(__VA_ARGS__) override {                                                              \
        return static_cast<Type>(unexpected(#method));                                                                 \
    }

template <class Interface, class... Known>
class StrictObject : public Counted<Interface, Known...> {
public:
    using Counted<Interface, Known...>::Counted;

    HRESULT STDMETHODCALLTYPE SetPrivateDataInterface(REFGUID /*slot*/, const IUnknown* data) override {
        attached_ = const_cast<IUnknown*>(data);
        return S_OK;
    }
    HRESULT STDMETHODCALLTYPE SetName(LPCWSTR name) override {
        return SetPrivateData({}, static_cast<UINT>(std::wstring_view(name).size() * sizeof(wchar_t)), name);
    }
    HRESULT STDMETHODCALLTYPE GetPrivateData(REFGUID slot, UINT* size, void* data) override {
        const std::lock_guard lock(private_mutex_);
        const Bytes& bytes = private_[slot.Data1];
        const UINT room = std::exchange(*size, static_cast<UINT>(bytes.size()));
        if (bytes.empty() || (data != nullptr && room < bytes.size())) {
            return bytes.empty() ? DXGI_ERROR_NOT_FOUND : DXGI_ERROR_MORE_DATA;
        }
        std::copy_n(bytes.begin(), data != nullptr ? bytes.size() : 0, static_cast<std::byte*>(data));
        return S_OK;
    }
    HRESULT STDMETHODCALLTYPE SetPrivateData(REFGUID slot, UINT size, const void* data) override {
        const std::lock_guard lock(private_mutex_);
        private_[slot.Data1].assign(static_cast<const std::byte*>(data), static_cast<const std::byte*>(data) + size);
        return S_OK;
    }

private:
    ComPtr<IUnknown> attached_;
    std::mutex private_mutex_;
    std::map<unsigned long, Bytes> private_;
};

/// Gives the caller the first reference.
template <class Object>
HRESULT hand_over(Object* made, REFIID wanted, void** object) {
    return ComPtr<Object>(made)->QueryInterface(wanted, object);
}

[[nodiscard]] Described described(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& desc);
[[nodiscard]] Described described(const D3D12_COMPUTE_PIPELINE_STATE_DESC& desc);
[[nodiscard]] Described described(const D3D12_PIPELINE_STATE_STREAM_DESC& desc);

/// Where a root signature keeps the hash of its blob, so that it is the same one in the next launch.
inline constexpr GUID root_signature_hash_slot{0x1d5e77a0, 0x40c1, 0x4b6f, {1, 2, 3, 4, 5, 6, 7, 8}};

[[nodiscard]] std::uint64_t hash_of(ID3D12RootSignature* signature);

/// `grown` is null unless it is an addition.
[[nodiscard]] HRESULT create_strict_object(StrictState& state, const D3D12_STATE_OBJECT_DESC& desc,
                                           ID3D12StateObject* grown, REFIID wanted, void** object);
[[nodiscard]] HRESULT create_strict_state(StrictState& state, const Described& desc, REFIID wanted, void** object);
[[nodiscard]] HRESULT create_strict_library(StrictState& state, ByteView blob, REFIID wanted, void** object);

} // namespace pso::d3d12::test
