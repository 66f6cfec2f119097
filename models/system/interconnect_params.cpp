#include "tracefab/system/interconnect_params.hpp"

#include <array>

namespace tracefab {

ParameterTable<InterconnectParams> InterconnectParams::table() {
    using P = InterconnectParams;
    constexpr Time longest_latency = seconds(1);
    constexpr Time latest = seconds(1'000'000);
    static constexpr std::array<std::string_view, 2> orderings{"per_channel", "in_order"};
    static constexpr std::array<std::string_view, 3> arbitrations{"round_robin", "writes_first", "reads_first"};
    static constexpr std::array<std::string_view, 2> overlaps{"allowed", "locks_up"};
    static constexpr std::array<std::string_view, 2> hole_responses{"error", "silence"};
    static constexpr std::array entries{
        parameter<P, &P::width>({.name = "width",
                                 .unit = Unit::Bits,
                                 .min = 8,
                                 .max = 1024,
                                 .power_of_two = true,
                                 .meaning = "Width of the write data path, and of the read data path"}),
        parameter<P, &P::slots>({.name = "slots",
                                 .min = 1,
                                 .max = 256,
                                 .meaning = "Transactions in flight: writes, and reads unless they have read_slots"}),
        parameter<P, &P::read_slots>(
            {.name = "read_slots", .max = 256, .meaning = "Slots for reads alone; with 0, reads share the others"}),
        parameter<P, &P::ordering>(choice_info(
            "ordering", orderings, "Whether reads and writes are answered in two queues, or all in order of arrival")),
        parameter<P, &P::arbitration>(choice_info("arbitration", arbitrations, "Which waiting address gets a slot")),
        parameter<P, &P::read_write_overlap>(
            choice_info("read_write_overlap", overlaps,
                        "A read and a write in flight together. locks_up is an injected fault: it answers with errors "
                        "until it is empty, and after that answers nothing")),
        parameter<P, &P::write_latency>(
            duration_info("write_latency", longest_latency, "From a write's last beat until it is passed on")),
        parameter<P, &P::read_latency>(
            duration_info("read_latency", longest_latency, "From a read's address until it is passed on")),
        parameter<P, &P::jitter>(
            duration_info("jitter", longest_latency, "Most that is added to each latency, at random")),
        parameter<P, &P::seed>(
            {.name = "seed", .max = UINT32_MAX, .meaning = "For the jitter and the competing traffic"}),
        parameter<P, &P::traffic_period>(
            duration_info("traffic_period", latest, "Time between the bursts of a competing initiator; 0 for none")),
        parameter<P, &P::traffic_burst>({.name = "traffic_burst",
                                         .unit = Unit::Size,
                                         .min = 1,
                                         .max = 4 * kibibyte,
                                         .meaning = "Size of those bursts"}),
        parameter<P, &P::traffic_reads>(
            {.name = "traffic_reads", .unit = Unit::Ratio, .max = 1000, .meaning = "The share of them that are reads"}),
        parameter<P, &P::stall_at>(duration_info("stall_at", latest, "When the first stall begins")),
        parameter<P, &P::stall_time>(
            duration_info("stall_time", latest, "How long nothing moves in a stall; 0 for none")),
        parameter<P, &P::stall_period>(
            duration_info("stall_period", latest, "From the start of one stall to the next; 0 for only one")),
        parameter<P, &P::hole_base>({.name = "hole_base",
                                     .unit = Unit::Hex,
                                     .max = physical_space_size - 1,
                                     .multiple_of = 4 * kibibyte,
                                     .meaning = "First address of an unmapped region"}),
        parameter<P, &P::hole_size>({.name = "hole_size",
                                     .unit = Unit::Size,
                                     .max = physical_space_size,
                                     .multiple_of = 4 * kibibyte,
                                     .meaning = "Its size; 0 for none"}),
        parameter<P, &P::hole_response>(
            choice_info("hole_response", hole_responses, "What an access to it gets: a decode error, or no answer")),
    };
    return entries;
}

}  // namespace tracefab
