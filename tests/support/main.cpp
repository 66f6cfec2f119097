#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

// SystemC's library refers to sc_main even when the program has a main of its own.
extern "C" int sc_main(int argc, char** argv) {
    return Catch::Session().run(argc, argv);
}

int main(int argc, char** argv) {
    return sc_main(argc, argv);
}
