numerus_add_part(stimuli)
target_link_libraries(numerus_stimuli PUBLIC numerus::core)
