#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tracefab/formats/field.hpp"
#include "tracefab/formats/riscv/trace_settings.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// The registers of an ETMv4 or an ETE that a decoder needs, as they were while it traced.
struct Etm4Registers {
    std::uint32_t trcconfigr = 0;
    std::uint32_t trctraceidr = 0;
    std::uint32_t trcidr0 = 0;
    std::uint32_t trcidr1 = 0;
    std::uint32_t trcidr2 = 0;
    std::uint32_t trcidr8 = 0;
    std::uint32_t trcauthstatus = 0;
    std::uint32_t trcdevarch = 0;  ///< Only of an ETE.

    constexpr bool is_ete() const { return trcdevarch != 0; }
    constexpr TraceId trace_id() const {
        constexpr Field id{0, 7};
        return TraceId{static_cast<std::uint8_t>(id.get(trctraceidr))};
    }
    constexpr bool has_timestamps() const {
        constexpr Field timestamps{11};
        return timestamps.is_set(trcconfigr);
    }
    constexpr bool has_context_ids() const {
        constexpr Field context_ids{6};
        return context_ids.is_set(trcconfigr) || has_tasks_in_vmid();
    }
    constexpr bool has_tasks_in_vmid() const {
        constexpr Field vmid{7};
        constexpr Field vmid_option{15};
        return vmid.is_set(trcconfigr) && vmid_option.is_set(trcconfigr);
    }
    /// Whether the core has the branches of Armv8.3. No register says so: like perf, we infer it from ETMv4.4.
    constexpr bool implies_pointer_authentication() const {
        constexpr Field minor_version{4, 4};
        return minor_version.get(trcidr1) >= 4;
    }

    bool operator==(const Etm4Registers&) const = default;
};

/// A RISC-V encoder. Several may share an ATB ID or a RAM sink, and then their SRC tells them apart.
struct RiscvSource {
    riscv::TraceSettings settings;
    bool framed = true;             ///< Its buffer holds CoreSight frames, and not the bare bytes of a RAM sink.
    std::optional<TraceId> atb_id;  ///< Of its bridge, if it has one and the file says.

    bool operator==(const RiscvSource&) const = default;
};

/// A source that traces no CPU.
struct StmSource {
    std::string name;
    std::uint32_t stmtcsr = 0;

    TraceId trace_id() const {
        constexpr Field id{16, 7};
        return TraceId{static_cast<std::uint8_t>(id.get(stmtcsr))};
    }
};

/// What a decoder must know of an Arm core, where its tracer's registers do not tell.
enum class CoreKind : std::uint8_t {
    Usual,
    WithPointerAuthentication,
    Microcontroller,  ///< Of the M profile, whose exceptions are traced differently.
};

/// A CPU and its tracer.
struct TraceSource {
    CpuId cpu{};
    Etm4Registers registers;
    std::optional<RiscvSource> riscv;  ///< In place of `registers`.
    std::string name;                  ///< The component's, where it is known.
    bool is_bare = false;              ///< A TRBE stores its trace, with no frames.
    CoreKind core = CoreKind::Usual;

    /// On the ATB. Zero if it has none.
    TraceId trace_id() const { return riscv ? riscv->atb_id.value_or(TraceId{}) : registers.trace_id(); }
    bool has_frames() const { return riscv ? riscv->framed : !is_bare; }
    bool has_timestamps() const { return riscv ? riscv->settings.timestamps : registers.has_timestamps(); }
    bool has_context_ids() const { return riscv ? riscv->settings.context : registers.has_context_ids(); }

    bool operator==(const TraceSource&) const = default;
};

}  // namespace tracefab
