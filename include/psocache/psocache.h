/* psocache for C99, and for C++ before C++20: attaching to a Vulkan or D3D12 device, and Vulkan's disk cache alone.
 * The Vulkan part is left out where its headers are not found, or if PSOCACHE_NO_VULKAN is defined. The D3D12 part
 * needs none of Windows' headers.
 *
 * Every struct starts with its own size, which the caller sets to `sizeof`. Later versions only add members at the end,
 * for which zero means the default. A function that is given a null attachment or disk cache does nothing. Unless it
 * says otherwise, any thread may call it. */
#ifndef PSOCACHE_PSOCACHE_H
#define PSOCACHE_PSOCACHE_H

#if defined(__has_include) && !defined(PSOCACHE_NO_VULKAN)
#if !__has_include(<vulkan/vulkan_core.h>)
#define PSOCACHE_NO_VULKAN
#endif
#endif
#ifndef PSOCACHE_NO_VULKAN
#include <vulkan/vulkan_core.h>
#endif

#include <psocache/version.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

typedef enum psocache_log_level { PSOCACHE_DEBUG, PSOCACHE_INFO, PSOCACHE_WARNING, PSOCACHE_ERROR } psocache_log_level;

typedef enum psocache_phase {
    PSOCACHE_BOOT, /* This and the next compile on every worker. */
    PSOCACHE_LOADING,
    PSOCACHE_STREAMING, /* One worker, at low priority. */
    PSOCACHE_GAMEPLAY   /* Precaching waits, unless it starts early. */
} psocache_phase;

/* Text is UTF-8, and is copied. */
typedef struct psocache_options {
    size_t size;
    const char* directory;      /* Null: nothing is kept between launches. */
    const char* const* shipped; /* Directories with lists, packs and caches that came with the game. */
    uint32_t shipped_count;
    uint32_t workers;     /* The most compiles at once. 0: the platform's cap. */
    uint64_t disk_budget; /* In bytes. 0: 1 GiB. */
    /* Any thread may call it. Null: warnings and errors go to standard error. */
    void (*log)(void* user, psocache_log_level level, const char* message);
    void* log_user;
    bool trace; /* Keeps frame times and a timeline of creations for the report. */
    /* Above 0: play may start as soon as compiling will stay ahead of it, on at most this many workers. That needs
     * psocache_set_phase and psocache_end_frame, in the launches that record too. */
    uint32_t play_workers;
} psocache_options;

typedef struct psocache_status {
    size_t size;
    bool done;               /* Precaching has finished. */
    float fraction;          /* Of precaching, from 0 to 1. */
    uint64_t hit;            /* PSOs that were precached when the engine created them, */
    uint64_t late;           /* that were still queued or compiling, */
    uint64_t missed;         /* and that were not precached. */
    uint64_t unsupported;    /* Pipelines that cannot be recorded. */
    uint64_t create_ns;      /* The time that the engine has spent creating pipelines. */
    bool playable;           /* The loading screen may end. Without play_workers, this is `done`. */
    float playable_fraction; /* From 0 to 1. */
    float seconds_in_hand;   /* Until play needs a PSO that is not ready. Negative if none is expected. */
} psocache_status;

typedef struct psocache_attachment psocache_attachment;

/* For an attachment of either API. */

/* Fills in as much of `status` as its size has room for. */
void psocache_get_status(const psocache_attachment* attachment, psocache_status* status);
/* Returns once precaching has finished. */
void psocache_wait(psocache_attachment* attachment);
void psocache_set_phase(psocache_attachment* attachment, psocache_phase phase);
/* It gives the recording its order, and the report its frames. Call it from one thread at a time. */
void psocache_end_frame(psocache_attachment* attachment);
/* These two answer false, with the reason in the log, if they could not write. */
bool psocache_flush(psocache_attachment* attachment);
bool psocache_save_report(const psocache_attachment* attachment, const char* path);
/* Saves, and frees the attachment. Call it before a Vulkan device is destroyed, unless through our function. */
void psocache_detach(psocache_attachment* attachment);

#ifndef PSOCACHE_NO_VULKAN

/* The engine's device. The handles must outlive what is made from it; what the pointers lead to is copied. */
typedef struct psocache_vulkan_device {
    size_t size;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    const VkDeviceCreateInfo* device_info;  /* What `device` was created with. */
    uint32_t api_version;                   /* The instance's. 0: Vulkan 1.1. */
    const VkAllocationCallbacks* allocator; /* For the library's own objects. */
} psocache_vulkan_device;

typedef struct psocache_disk_cache psocache_disk_cache;

/* Call it right after creating the device; precaching starts at once. Null, with the reason in the log, only if an
 * argument lacks something or the device is attached already. */
psocache_attachment* psocache_vulkan_attach(const psocache_vulkan_device* device, const psocache_options* options);
/* Once attached, load the device's functions with this in place of vkGetDeviceProcAddr. */
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL psocache_vulkan_get_device_proc_addr(VkDevice device, const char* name);

/* The disk cache alone. */

/* Loads a pipeline cache from the directory, with every check. Null, with the reason in the log, if an argument lacks
 * something or the device is below Vulkan 1.1. */
psocache_disk_cache* psocache_vulkan_open_disk_cache(const psocache_vulkan_device* device,
                                                     const psocache_options* options);
/* Create pipelines with this, and do not destroy it. It is null if the driver cannot be trusted with one. */
VkPipelineCache psocache_vulkan_pipeline_cache(const psocache_disk_cache* cache);
/* False, with the reason in the log, if it could not write. The old file is then intact. */
bool psocache_save_disk_cache(psocache_disk_cache* cache);
/* It saves nothing. Call it before the device is destroyed. */
void psocache_close_disk_cache(psocache_disk_cache* cache);

#endif

#ifdef _WIN32

struct ID3D12Device;
struct ID3D12StateObject;
struct D3D12_COMPUTE_PIPELINE_STATE_DESC;
struct D3D12_GRAPHICS_PIPELINE_STATE_DESC;
struct D3D12_PIPELINE_STATE_STREAM_DESC;
struct D3D12_STATE_OBJECT_DESC;
struct _GUID; /* NOLINT(bugprone-reserved-identifier) */

/* REFIID, as each language has it. */
#ifdef __cplusplus
typedef const _GUID& psocache_iid;
#else
typedef const struct _GUID* psocache_iid;
#endif

typedef struct psocache_d3d12_device {
    size_t size;
    struct ID3D12Device* device; /* The attachment holds a reference. */
    uint32_t node_mask;          /* Of the pipelines that are recorded. 0 and 1 both mean the first node. */
} psocache_d3d12_device;

/* Call it right after creating the device; precaching starts at once. Null, with the reason in the log, only if an
 * argument lacks something. */
psocache_attachment* psocache_d3d12_attach(const psocache_d3d12_device* device, const psocache_options* options);

/* The device's own functions, with the attachment in the device's place. Each answers the HRESULT, or E_INVALIDARG if
 * the attachment is not one of D3D12. The caller owns what they make, which may outlive the attachment. */
long psocache_d3d12_create_root_signature(psocache_attachment* attachment, unsigned node_mask, const void* blob,
                                          size_t size, psocache_iid wanted, void** made);
long psocache_d3d12_create_graphics_pipeline_state(psocache_attachment* attachment,
                                                   const struct D3D12_GRAPHICS_PIPELINE_STATE_DESC* desc,
                                                   psocache_iid wanted, void** made);
long psocache_d3d12_create_compute_pipeline_state(psocache_attachment* attachment,
                                                  const struct D3D12_COMPUTE_PIPELINE_STATE_DESC* desc,
                                                  psocache_iid wanted, void** made);
long psocache_d3d12_create_pipeline_state(psocache_attachment* attachment,
                                          const struct D3D12_PIPELINE_STATE_STREAM_DESC* desc, psocache_iid wanted,
                                          void** made);
long psocache_d3d12_create_state_object(psocache_attachment* attachment, const struct D3D12_STATE_OBJECT_DESC* desc,
                                        psocache_iid wanted, void** made);
long psocache_d3d12_add_to_state_object(psocache_attachment* attachment, const struct D3D12_STATE_OBJECT_DESC* addition,
                                        struct ID3D12StateObject* grown, psocache_iid wanted, void** made);

#endif

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif
