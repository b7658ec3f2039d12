# psocache_find_headers(<target> <variable> <header>)
# Unless the engine already has the target, makes it from the folder that holds the header, if there is one. The target
# is local to the calling directory, so it cannot clash with one that the engine makes later.
function(psocache_find_headers target variable header)
    if(NOT TARGET ${target})
        find_path(${variable} ${header} HINTS ENV VULKAN_SDK PATH_SUFFIXES include include/volk include/Volk)
        if(${variable})
            add_library(${target} INTERFACE IMPORTED)
            target_include_directories(${target} INTERFACE "${${variable}}")
        endif()
    endif()
endfunction()
