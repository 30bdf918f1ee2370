find_package(ZLIB REQUIRED)

file(GLOB page_files CONFIGURE_DEPENDS page/*.js page/*.css)
add_custom_command(OUTPUT page.c
  COMMAND ${CMAKE_COMMAND} -DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page -DOUTPUT=page.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${page_files}
  COMMENT "Embedding the page's script and style")

ht_library(ht_html
  SOURCES changes.c document.c faults.c figures.c html.c launch.c pack.c plan.c roofline.c sources.c
          thin.c ${CMAKE_CURRENT_BINARY_DIR}/page.c
  LINK ht_faults ht_panels ZLIB::ZLIB)
