// Direct3D's headers, and what differs between the compilers in using them.
#pragma once

#include "platform/windows/win32.hpp"

#include <objbase.h>

#ifdef __MINGW32__
// MinGW's own d3d12.h has no pipeline libraries. The second header gives `__uuidof` to what the first declares.
#include <directx/d3d12.h>
#include <dxguids/dxguids.h>
#else
#include <d3d12.h>
#endif
#include <dxgi1_4.h>
#include <wrl/client.h>

namespace pso::platform {

/// Never use `Attach`: MinGW's adds a reference, and Microsoft's does not.
using Microsoft::WRL::ComPtr;

/// Calls a method that returns a struct. Where the compiler's ABI is not Microsoft's, it takes a pointer instead.
template <class Value, class Interface>
[[nodiscard]] Value returned_by(Interface* object, Value (STDMETHODCALLTYPE Interface::*method)()) {
    return (object->*method)();
}

template <class Value, class Interface>
[[nodiscard]] Value returned_by(Interface* object, Value* (STDMETHODCALLTYPE Interface::*method)(Value*)) {
    Value value{};
    (object->*method)(&value);
    return value;
}

} // namespace pso::platform
