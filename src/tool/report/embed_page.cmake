# The page's three files become one array of characters: MSVC limits the length of a string literal.
block()
    set(folder "${CMAKE_CURRENT_LIST_DIR}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
        "${folder}/page.html" "${folder}/page.css" "${folder}/page.js")
    file(READ "${folder}/page.css" STYLE)
    file(READ "${folder}/page.js" SCRIPT)
    file(READ "${folder}/page.html" page)
    string(CONFIGURE "${page}" page @ONLY)
    string(HEX "${page}" characters)
    string(REGEX REPLACE "(..)" "'\\\\x\\1',\n" characters "${characters}")
    file(GENERATE OUTPUT report/page.inc CONTENT "${characters}")
    target_include_directories(psocache_commands PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endblock()
