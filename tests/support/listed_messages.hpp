// What trc_pkt_lister makes of an STM's trace.
#pragma once

#include <sstream>

#include "support/judges.hpp"

namespace tracefab::test {

struct ListedMessage {
    unsigned master = 0;
    unsigned channel = 0;
    std::string digits;  ///< Of its data. A flag and a trigger have none.
    bool is_loss = false;

    std::uint64_t value() const { return std::stoull(digits, nullptr, 16); }
};

inline std::vector<ListedMessage> listed_messages(const std::filesystem::path& folder) {
    std::vector<ListedMessage> all;
    std::istringstream lines(lister_output(folder));
    for (std::string line; std::getline(lines, line);) {
        const auto digits_after = [&line](const std::string& mark) {
            const std::size_t start = line.find(mark);
            const std::string rest = start == std::string::npos ? "" : line.substr(start + mark.size());
            return rest.substr(0, rest.find_first_not_of("0123456789abcdef"));
        };
        const auto number_after = [&](const std::string& mark) {
            return static_cast<unsigned>(std::stoul("0" + digits_after(mark), nullptr, 16));
        };
        if (line.find("ELEM_SWTRACE") != std::string::npos && line.find("Freq") == std::string::npos) {
            all.push_back({number_after("Ma:0x"), number_after("Ch:0x"),
                           line.find("Trig") == std::string::npos ? digits_after(") 0x") : "",
                           line.find("Err") != std::string::npos});
        }
    }
    return all;
}

}  // namespace tracefab::test
