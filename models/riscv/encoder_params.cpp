#include "tracefab/riscv/encoder_params.hpp"

#include <array>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/riscv/encoder_registers.hpp"
#include "tracefab/riscv/generator.hpp"

namespace tracefab {

ParameterTable<RvEncoderParams> RvEncoderParams::table() {
    using Params = RvEncoderParams;
    static constexpr std::array<std::string_view, 2> formats{"etrace", "ntrace"};
    static constexpr std::array entries{
        parameter<Params, &Params::format>(
            choice_info("format", formats, "The format after reset; software can choose either")),
        parameter<Params, &Params::width>(atb_width("width", "Width of the output")),
        parameter<Params, &Params::fifo_size>({.name = "fifo_size",
                                               .unit = Unit::Size,
                                               .min = 2ULL * riscv::longest_message,
                                               .max = mebibyte,
                                               .meaning = "Size of the output FIFO",
                                               .why_min = "the FIFO must hold two of the longest messages"}),
        parameter<Params, &Params::src_bits>({.name = "src_bits",
                                              .unit = Unit::Bits,
                                              .max = riscv::source_id.width,
                                              .meaning = "The widest source ID that software can ask for"}),
        parameter<Params, &Params::return_stack>({.name = "return_stack",
                                                  .min = 2,
                                                  .max = riscv::ReturnStack::deepest,
                                                  .power_of_two = true,
                                                  .meaning = "Addresses in the stack for implicit returns"}),
        parameter<Params, &Params::alignment_period>(
            {.name = "alignment_period",
             .unit = Unit::Size,
             .max = gibibyte,
             .meaning = "E-Trace: an alignment sequence precedes the first sync after this many bytes; 0 sends none"}),
    };
    return entries;
}

}  // namespace tracefab
