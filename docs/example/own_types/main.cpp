// tracefab with a further type in each role, made from the public headers alone.
#include "link.hpp"
#include "memory_sink.hpp"
#include "ram_sink.hpp"
#include "source.hpp"
#include "tracefab/simulator.hpp"

int main(int argc, char** argv) {
    return tracefab::main(argc, argv, {own::fifo_link, own::ram_sink, own::memory_sink, own::source});
}
