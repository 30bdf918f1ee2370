add_test(NAME structure-checks
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_checks.py)
set_tests_properties(structure-checks PROPERTIES ENVIRONMENT CC=${CMAKE_C_COMPILER})
