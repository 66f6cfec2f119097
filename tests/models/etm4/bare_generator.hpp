// An ETM's generator with nothing around it.
#pragma once

#include "tracefab/etm4/generator.hpp"

namespace tracefab::test {

struct BareGenerator : etm4::Generator::Host {
    explicit BareGenerator(const etm4::Generator::Settings& settings) {
        generator.configure(settings);
        generator.start();
    }

    void note_sync() override {}
    std::uint64_t timestamp() const override { return 0; }
    Cycle next_timestamp(Cycle /*cycle*/) override { return Cycle::never(); }

    PacketFifo fifo;
    etm4::Generator generator{fifo, *this};
};

}  // namespace tracefab::test
