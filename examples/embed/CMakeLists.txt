cmake_minimum_required(VERSION 3.25)
project(Shop LANGUAGES CXX)

find_package(Nexa 0.1 REQUIRED)

add_executable(shop main.cpp)
target_link_libraries(shop PRIVATE Nexa::nexa)
