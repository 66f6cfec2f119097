// What became of the stores to the STMs. A run that used none has nothing of this.
#pragma once

#include <string>

#include "report/run_report.hpp"

namespace tracefab {

Json messages_json(const MessageCounts& counts);
std::string message_lines(const MessageCounts& counts);
/// Such as "3 of 10 messages are in no file"; empty if all are.
std::string message_shortfall(const MessageCounts& counts);

}  // namespace tracefab
