// A large C++ program: writes lines to a stream, takes them apart with a regular expression, and counts in a map.
// Its argument is the number of lines.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>
#include <string>

int main(int argc, char** argv) {
    constexpr std::array levels{"debug", "info", "warning", "error"};
    constexpr std::array units{"funnel", "replicator", "encoder", "sink", "bridge", "memory", "timer"};
    const long lines = argc > 1 ? std::atol(argv[1]) : 100;
    const std::regex pattern(R"(\[(\w+)\] ([a-z]+\d+) at 0x([0-9a-f]+) took (\d+\.\d+) ms)");
    std::map<std::string, double> totals;
    std::uint32_t state = 1;
    const auto draw = [&state](std::size_t choices) {
        state = state * 1'664'525 + 1'013'904'223;
        return (state >> 8U) % choices;
    };
    for (long left = lines; left > 0; --left) {
        std::ostringstream out;
        out << '[' << levels[draw(levels.size())] << "] " << units[draw(units.size())] << draw(40) << " at 0x"
            << std::hex << draw(1U << 20U) << " took " << std::fixed << std::setprecision(3)
            << static_cast<double>(draw(100'000)) / 7 << " ms";
        const std::string line = out.str();
        std::smatch fields;
        if (!std::regex_search(line, fields, pattern)) {
            return EXIT_FAILURE;
        }
        double took = 0;
        std::istringstream(fields.str(4)) >> took;
        totals[fields.str(2) + '/' + fields.str(1)] += took;
    }
    std::cout << totals.size() << " kinds of line\n";
}
