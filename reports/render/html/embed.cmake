# cmake -DPAGE=DIR -DOUTPUT=FILE.c -P embed.cmake
#
# Joins the page's modules into one script, so that building needs no JavaScript tools. Each module
# follows those that it imports, and the import statements are dropped. That works as long as
# top-level names are unique and nothing is renamed on import.
cmake_policy(SET CMP0057 NEW)

function(add_module module)
  get_property(added GLOBAL PROPERTY added_modules)
  if(module IN_LIST added)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY added_modules ${module})
  file(READ ${PAGE}/${module} text)
  set(import "\nimport {[^}]*} from \"\\./([^\"]*)\"")
  string(REGEX MATCHALL "${import}" imports "${text}")
  foreach(statement ${imports})
    string(REGEX REPLACE "${import}" "\\1" imported "${statement}")
    add_module(${imported})
  endforeach()
  string(REGEX REPLACE "${import};" "" text "${text}")
  set(script "${script}${text}" PARENT_SCOPE)
endfunction()

add_module(main.js)
if(script MATCHES "</script|<!--")
  message(FATAL_ERROR "The page's script holds ${CMAKE_MATCH_0}, which would end its element.")
endif()

file(GLOB sheets ${PAGE}/*.css)
foreach(sheet ${sheets})
  file(READ ${sheet} text)
  string(APPEND style "${text}")
endforeach()

function(define_bytes name hex)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  file(APPEND ${OUTPUT} "const unsigned char ${name}[] = {\n${bytes}};\n")
endfunction()

string(HEX "${script}" script_hex)
string(HEX "${style}" style_hex)
string(SHA256 digest "${script}")
file(WRITE ${OUTPUT} "// Made by embed.cmake.\n")
define_bytes(ht_page_script "${script_hex}00")
define_bytes(ht_page_style "${style_hex}00")
define_bytes(ht_page_script_sha256 ${digest})
