# cmake -DPAGE=DIR -DOUTPUT=FILE.c -P embed.cmake
#
# Joins the page's modules into one script, so that building needs no JavaScript tools. Each module
# follows those that it uses while it loads, and the import statements are dropped. That works as
# long as top-level names are unique and nothing is renamed on import.

file(GLOB modules RELATIVE ${PAGE} ${PAGE}/*.js)
set(first dom.js data.js state.js scene.js)
list(REMOVE_ITEM modules ${first} main.js types.js)
foreach(module ${first} ${modules} main.js)
  file(READ ${PAGE}/${module} text)
  string(REGEX REPLACE "\nimport {[^}]*} from \"[^\"]*\";" "" text "${text}")
  string(APPEND script "${text}")
endforeach()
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
