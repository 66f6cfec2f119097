// Catch2, taught to show strong types in a failure.
#pragma once

#include <catch2/catch.hpp>
#include <string>

#include "tracefab/formats/types.hpp"

template <class Unit>
struct Catch::StringMaker<tracefab::Quantity<Unit>> {
    static std::string convert(tracefab::Quantity<Unit> quantity) { return std::to_string(quantity.count()); }
};
