#include "tracefab/trbe/page_walk.hpp"

namespace tracefab::trbe {

void PageWalk::begin(Address address) {
    granule_ = output_ = Address{align_down(raw(address), granule)};
    entry_.reset();
    fault_.reset();
    if (setup_.is_physical) {
        return;
    }
    const auto regime = vmsa::Regime::of(address, setup_.control, setup_.low_root, setup_.high_root);
    if (!regime) {
        level_ = 0;
        fail(Fault::Translation);
        return;
    }
    regime_ = *regime;
    if (last_table_ && last_table_->covers == table_number()) {
        descend_to(last_table_->table, vmsa::last_level);
    } else {
        descend_to(regime_.root, regime_.first_level());
    }
}

void PageWalk::descend_to(Address table, unsigned level) {
    level_ = level;
    entry_ = regime_.entry_for(*granule_, table, level);
    if (level == vmsa::last_level) {
        last_table_ = {table_number(), table};
    }
}

void PageWalk::take(std::optional<std::uint64_t> word) {
    using Kind = vmsa::Descriptor::Kind;
    entry_.reset();
    const auto found = vmsa::Descriptor::decode(word.value_or(0), level_, regime_);
    if (found.kind == Kind::Invalid) {
        fail(word ? Fault::Translation : Fault::ExternalOnWalk);
    } else if (found.kind == Kind::Table) {
        descend_to(found.output, level_ + 1);
    } else if (!found.is_accessed || found.is_read_only) {
        fail(found.is_accessed ? Fault::Permission : Fault::AccessFlag);
    } else {
        output_ = found.output + raw(*granule_) % (std::uint64_t{1} << regime_.bits_below(level_));
    }
}

void PageWalk::fail(Fault fault) {
    fault_ = raw(fault) + level_;
}

}  // namespace tracefab::trbe
