#include "machine/table_log.hpp"

#include <fmt/core.h>

namespace tracefab {

void TableLog::add(std::string_view sink, const TraceMemory& memory, const Buffer& table, unsigned entry_size) {
    if (!file_) {
        file_.emplace(path_).write("sink,address,entry\n");
    }
    for (std::uint64_t offset = 0; offset < table.size; offset += entry_size) {
        const Address address = table.address_of(offset);
        if (const std::uint64_t entry = memory.read_word(address, entry_size); entry != 0) {
            file_->write(fmt::format("{},{:#x},{:#x}\n", sink, raw(address), entry));
        }
    }
}

void TableLog::close() {
    if (file_) {
        file_->close();
    }
}

}  // namespace tracefab
