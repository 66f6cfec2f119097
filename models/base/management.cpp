#include "tracefab/base/management.hpp"

#include "tracefab/base/registers/register_file.hpp"

namespace tracefab::management {
namespace {

constexpr std::uint32_t designed_by_arm = 0xBB;
constexpr std::uint32_t component_preamble = 0xB105000D;

void add_bytes_of(RegisterFile& registers, const Register& array, std::uint32_t word) {
    registers.add(array).values([word](unsigned index) { return id_byte[index].get(word); });
}

void add_lock(RegisterFile& registers) {
    registers.set_lock(true, lar.offset);
    registers.add(lar).on_write([&registers](std::uint32_t key) { registers.set_lock(key != unlock_key, lar.offset); });
    registers.add(lsr).value([&registers] { return lock_exists.mask() | lock_closed.when(registers.locked()); });
}

}  // namespace

void add_claim_tags(RegisterFile& registers) {
    registers.add(claimset).on_write([&registers](std::uint32_t tags) { registers[claimclr] |= claim_tags.of(tags); });
    registers.add(claimclr).on_write([&registers](std::uint32_t tags) { registers[claimclr] &= ~tags; });
}

void add_ids(RegisterFile& registers, ComponentClass kind, std::uint32_t part, std::uint32_t part_revision) {
    registers.add(pidr4);
    add_bytes_of(registers, pidr, part_number.of(part) | designer.of(designed_by_arm) | revision.of(part_revision));
    add_bytes_of(registers, cidr, component_preamble | component_class.of(raw(kind)));
}

void add_all(RegisterFile& registers, const Identity& identity) {
    registers.add(itctrl);
    add_claim_tags(registers);
    registers.add(devaff0, identity.affinity);
    if (identity.has_lock) {
        add_lock(registers);
    } else {
        registers.add(lar);
        registers.add(lsr);
    }
    registers.add(authstatus, identity.authstatus);
    registers.add(devarch, identity.devarch);
    registers.add(devid, identity.devid);
    registers.add(devtype, identity.devtype);
    add_ids(registers, ComponentClass::CoreSight, identity.part, identity.revision);
}

}  // namespace tracefab::management
