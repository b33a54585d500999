# Writes SYMBOL.c, which defines SYMBOL as the names and texts of FILES.
set(code "#include \"runtime/file.h\"\n\nconst jb_embedded_file ${SYMBOL}[] = {\n")
foreach(path ${FILES})
  get_filename_component(name "${path}" NAME_WE)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND code "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${SYMBOL}.c "${code}    {NULL, NULL},\n};\n")
