// Plain bytes that an object of D3D12's carries for us. They die with it, and call no code of ours when they do.
#pragma once

#include "base/bytes.hpp"
#include "platform/windows/direct3d.hpp"

namespace pso::d3d12 {

inline HRESULT set_private_data(ID3D12Object& object, const GUID& slot, ByteView bytes) {
    return bytes.empty() ? S_OK : object.SetPrivateData(slot, static_cast<UINT>(bytes.size()), bytes.data());
}

/// Empty if it has none.
[[nodiscard]] inline Bytes private_data(ID3D12Object& object, const GUID& slot) {
    UINT size = 0;
    Bytes bytes(SUCCEEDED(object.GetPrivateData(slot, &size, nullptr)) ? size : 0);
    const bool read =
        !bytes.empty() && SUCCEEDED(object.GetPrivateData(slot, &size, bytes.data())) && size == bytes.size();
    return read ? bytes : Bytes();
}

} // namespace pso::d3d12
