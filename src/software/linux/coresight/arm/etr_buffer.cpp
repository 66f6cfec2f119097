#include "software/linux/coresight/arm/etr_buffer.hpp"

#include "tracefab/formats/page_tables.hpp"

namespace tracefab::os {
namespace {

constexpr Address catu_input_address{mebibyte};

/// A table page that is not the last gives its last slot to a link.
std::uint64_t sg_table_size(std::uint64_t data_size) {
    const std::uint64_t pages = data_size / table_page_size;
    const std::uint64_t links = pages < 2 ? 0 : (pages - 2) / (SgEntry::per_page - 1);
    return (pages + links) * SgEntry::size;
}

std::uint64_t catu_tables_size(std::uint64_t data_size) {
    return divide_up(data_size, CatuEntry::bytes_per_table) * table_page_size;
}

void fill_sg_table(TraceMemory& memory, const Buffer& table, const Buffer& data) {
    std::uint64_t slot = 0;
    const auto append = [&](SgEntry::Type type, Address page) {
        memory.write_word(table.address_of(slot++ * SgEntry::size), SgEntry::size, SgEntry{type, page}.encode());
    };
    for (std::uint64_t offset = 0; offset < data.size; offset += table_page_size) {
        const bool is_last = offset + table_page_size == data.size;
        if (!is_last && (slot + 1) % SgEntry::per_page == 0) {
            append(SgEntry::Type::Link, table.address_of((slot + 1) * SgEntry::size));
        }
        append(is_last ? SgEntry::Type::Last : SgEntry::Type::Normal, data.address_of(offset));
    }
}

void fill_catu_tables(TraceMemory& memory, const Buffer& tables, const Buffer& data) {
    const auto set = [&](std::uint64_t table, std::uint64_t slot, Address page) {
        memory.write_word(tables.address_of(table * table_page_size + slot * CatuEntry::size), CatuEntry::size,
                          CatuEntry{true, page}.encode());
    };
    for (std::uint64_t page = 0; page < data.size / table_page_size; ++page) {
        const std::uint64_t table = page / CatuEntry::pages_per_table;
        set(table, page % CatuEntry::pages_per_table, data.address_of(page * table_page_size));
        if (table != 0 && page % CatuEntry::pages_per_table == 0) {
            set(table - 1, CatuEntry::next_slot, tables.address_of(table * table_page_size));
            set(table, CatuEntry::previous_slot, tables.address_of((table - 1) * table_page_size));
        }
    }
}

}  // namespace

std::optional<EtrBuffer> allocate_etr_buffer(TraceMemory& memory, EtrBuffer::Mode mode, std::uint64_t size,
                                             Address reach) {
    if (mode == EtrBuffer::Mode::Flat) {
        const std::optional<Buffer> data = memory.allocate(size, reach);
        return data ? std::optional(EtrBuffer{.data = *data, .address = data->base}) : std::nullopt;
    }
    const bool is_catu = mode == EtrBuffer::Mode::Catu;
    const std::optional<Buffer> table =
        memory.allocate_scattered(is_catu ? catu_tables_size(size) : sg_table_size(size), reach);
    const std::optional<Buffer> data = table ? memory.allocate_scattered(size, reach) : std::nullopt;
    if (!data) {
        return std::nullopt;
    }
    (is_catu ? fill_catu_tables : fill_sg_table)(memory, *table, *data);
    return EtrBuffer{mode, *data, *table, is_catu ? catu_input_address : table->base};
}

std::optional<EtrBuffer> map_through_catu(TraceMemory& memory, const Buffer& data, Address reach) {
    const std::optional<Buffer> tables = memory.allocate_scattered(catu_tables_size(data.size), reach);
    if (!tables) {
        return std::nullopt;
    }
    fill_catu_tables(memory, *tables, data);
    return EtrBuffer{EtrBuffer::Mode::Catu, data, *tables, catu_input_address};
}

}  // namespace tracefab::os
