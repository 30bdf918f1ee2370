ht_library(ht_analysis
  SOURCES model/actors.c model/clock.c model/epilogue_shadow.c model/fills.c model/histogram.c
          model/layout.c model/links.c model/scene.c model/stamps.c model/standstill.c model/structure.c model/tensor.c
          model/terms.c model/tile_phases.c model/tiles.c model/code.c model/traffic.c model/cta_traffic.c
          model/copy_fills.c model/copy_groups.c model/rings.c model/survey.c model/tile_gaps.c
          diagnose/blame/blame.c diagnose/blame/late_fill.c diagnose/blame/other_consumers.c
          lines/exposure.c lines/fit.c lines/knock_on.c lines/lines.c lines/pace.c lines/paths.c
          lines/pieces.c lines/shares.c
          diagnose/blame/code_mix.c diagnose/blame/walk.c
          diagnose/accounts.c diagnose/analysis.c diagnose/because.c diagnose/causes.c diagnose/floor.c diagnose/traits.c
          diagnose/less_traffic.c diagnose/outline.c diagnose/phrases.c
          diagnose/counters.c
          diagnose/detail.c diagnose/findings.c diagnose/kernel_groups.c diagnose/occupancy.c
          diagnose/predict.c diagnose/sweep.c diagnose/tally.c diagnose/typical_step.c
          diagnose/what_if.c diagnose/wording.c
  LINK ht_format_reader m)
target_include_directories(ht_analysis PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_subdirectory(faults)
add_subdirectory(summary)
add_subdirectory(timeline)
add_subdirectory(panels)
add_subdirectory(render/html)
add_subdirectory(render/export)

ht_library(ht_svg SOURCES render/svg.c render/svg_canvas.c LINK ht_draw)

ht_program(hopper-trace-report
  SOURCES main.c options.c render/diff.c render/faults.c render/lines.c render/warnings.c render/json.c render/text.c
          render/text_launch.c render/text_style.c
          render/json_summary.c render/text_summary.c
  LINK ht_analysis ht_command ht_export ht_faults ht_html ht_svg)
