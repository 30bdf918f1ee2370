find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(HT_SDL2 QUIET IMPORTED_TARGET GLOBAL sdl2>=2.0.18)
  pkg_check_modules(HT_CAIRO QUIET IMPORTED_TARGET GLOBAL cairo)
endif()
if(NOT HT_SDL2_FOUND OR NOT HT_CAIRO_FOUND)
  return()
endif()

ht_library(ht_viewer
  SOURCES annotated.c cards.c details.c fonts.c frame.c histograms.c input.c jobs.c kernel_table.c
          marked.c navigate.c opening.c
          pane.c pixels.c range.c save.c tab_diff.c tab_launch.c tab_program.c tab_sm.c
          tab_statistics.c viewer.c widgets.c window.c
  LINK ht_command ht_svg PkgConfig::HT_SDL2 PkgConfig::HT_CAIRO Threads::Threads)
target_include_directories(ht_viewer PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(ht_viewer PUBLIC ${HT_VIEWER_FLAGS})
ht_program(hopper-trace-view SOURCES main.c LINK ht_viewer)
