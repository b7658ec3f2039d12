// volk finds the loader on every system. Its global function pointers are why only programs link this target.
#define VOLK_IMPLEMENTATION
#include <volk.h>
