ht_unit_test(format-round-trip SOURCES test_round_trip.c sample.c LINK ht_format)
ht_unit_test(format-damage SOURCES test_damage.c sample.c LINK ht_format)
ht_unit_test(format-text SOURCES test_text.c LINK ht_format)
