cmake_minimum_required(VERSION 3.25)
project(my_tool CXX)

set(NUMERUS_URL "" CACHE STRING "The address of a Numerus git repository")
set(NUMERUS_COMMIT main CACHE STRING "The commit, tag or branch to use")

include(FetchContent)
FetchContent_Declare(numerus GIT_REPOSITORY ${NUMERUS_URL} GIT_TAG ${NUMERUS_COMMIT})
FetchContent_MakeAvailable(numerus)

add_executable(my_tool main.cpp)
target_link_libraries(my_tool PRIVATE numerus::stats)
