#include "files/snapshot/riscv.hpp"

#include <fmt/core.h>

#include "files/riscv/settings_table.hpp"

namespace tracefab {
namespace {

constexpr std::string_view ntrace_device_type = "RISCV-NTRACE";
constexpr std::string_view etrace_device_type = "RISCV-ETRACE";

}  // namespace

std::string encoder_ini(const std::string& name, const RiscvSource& source) {
    const riscv::TraceSettings& settings = source.settings;
    std::string text = fmt::format(
        "[device]\nname={}\nclass=trace_source\ntype={}\n\n[settings]\ncontext={:d}\nsrc_bits={}\nsrc_id={}\n", name,
        settings.format == riscv::Format::NTrace ? ntrace_device_type : etrace_device_type, settings.context,
        settings.src_bits, settings.src_id);
    for_each_stored_setting(
        [&](const auto& setting) { text += fmt::format("{}={:d}\n", setting.name, settings.*setting.member); });
    return source.atb_id ? text + fmt::format("atb_id={:#04x}\n", raw(*source.atb_id)) : text;
}

bool is_riscv_encoder(const IniFile& device) {
    const std::string& type = device.require("device", "type").value;
    return type == ntrace_device_type || type == etrace_device_type;
}

RiscvSource read_encoder(const IniFile& device, bool framed) {
    const IniFile::Entry& type = device.require("device", "type");
    RiscvSource source{{type.value == ntrace_device_type ? riscv::Format::NTrace : riscv::Format::ETrace}, framed};
    const auto read = [&]<class Value>(const char* name, Value& value) {
        value = static_cast<Value>(device.find_number("settings", name).value_or(value));
    };
    read("context", source.settings.context);
    read("src_bits", source.settings.src_bits);
    read("src_id", source.settings.src_id);
    for_each_stored_setting([&](const auto& setting) { read(setting.name, source.settings.*setting.member); });
    if (const std::optional<std::uint64_t> id = device.find_number("settings", "atb_id")) {
        source.atb_id = TraceId{static_cast<std::uint8_t>(*id)};
    }
    if (const std::optional<std::string> flaw = flaw_in(source.settings)) {
        throw device.error(type.line, *flaw);
    }
    return source;
}

}  // namespace tracefab
