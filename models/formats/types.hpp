// Strong types for the quantities and identifiers that are easy to confuse.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tracefab {

/// A count of some unit: a point on its axis or a distance along it.
template <class Unit>
class Quantity {
public:
    constexpr Quantity() = default;
    constexpr explicit Quantity(std::uint64_t count) : count_(count) {}

    /// Later than anything that happens.
    static constexpr Quantity never() { return Quantity{std::numeric_limits<std::uint64_t>::max()}; }

    constexpr std::uint64_t count() const { return count_; }

    constexpr bool operator==(const Quantity&) const = default;
    constexpr bool operator<(Quantity other) const { return count_ < other.count_; }
    constexpr bool operator>(Quantity other) const { return count_ > other.count_; }
    constexpr bool operator<=(Quantity other) const { return count_ <= other.count_; }
    constexpr bool operator>=(Quantity other) const { return count_ >= other.count_; }
    constexpr Quantity operator+(Quantity other) const { return Quantity{count_ + other.count_}; }
    constexpr Quantity operator-(Quantity other) const { return Quantity{count_ - other.count_}; }
    constexpr Quantity operator*(std::uint64_t factor) const { return Quantity{count_ * factor}; }
    constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }

private:
    std::uint64_t count_ = 0;
};

using Time = Quantity<struct PicosecondUnit>;
using Cycle = Quantity<struct CycleUnit>;
using Frequency = Quantity<struct HertzUnit>;

inline constexpr Cycle one_cycle{1};

constexpr Time nanoseconds(std::uint64_t count) {
    return Time{count * 1000};
}
constexpr Time microseconds(std::uint64_t count) {
    return nanoseconds(count * 1000);
}
constexpr Time milliseconds(std::uint64_t count) {
    return microseconds(count * 1000);
}
constexpr Time seconds(std::uint64_t count) {
    return milliseconds(count * 1000);
}
constexpr std::uint64_t whole_nanoseconds(Time time) {
    return time.count() / nanoseconds(1).count();
}
constexpr Frequency megahertz(std::uint64_t count) {
    return Frequency{count * 1'000'000};
}

inline constexpr std::uint64_t kibibyte = 1024;
inline constexpr std::uint64_t mebibyte = 1024 * kibibyte;
inline constexpr std::uint64_t gibibyte = 1024 * mebibyte;
/// The size of the space in which components and memory lie.
inline constexpr std::uint64_t physical_space_size = 1ULL << 48U;

/// Holds the product of two 64-bit numbers.
__extension__ using WideUnsigned = unsigned __int128;

/// A byte address, virtual or physical.
enum class Address : std::uint64_t {};
/// The 7-bit source ID of an ATB transfer or a frame.
enum class TraceId : std::uint8_t {};
/// A CPU's number, as the operating system counts.
enum class CpuId : std::uint32_t {};
/// A process or thread ID, which is also what the kernel writes to the context ID register.
enum class TaskId : std::uint32_t {};

template <class Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
    return static_cast<std::underlying_type_t<Enum>>(value);
}

constexpr Address operator+(Address address, std::uint64_t bytes) {
    return Address{raw(address) + bytes};
}
constexpr std::uint64_t operator-(Address high, Address low) {
    return raw(high) - raw(low);
}

constexpr std::uint64_t round_down(std::uint64_t value, std::uint64_t unit) {
    return value - value % unit;
}
/// The same without a division, where `unit` is a power of two.
constexpr std::uint64_t align_down(std::uint64_t value, std::uint64_t unit) {
    return value & ~(unit - 1);
}
constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t unit) {
    return (value + unit - 1) / unit;
}
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
    return divide_up(value, unit) * unit;
}

/// For hot code, since GCC makes a loop through memory of std::min and std::max with a list.
template <class Value, std::same_as<Value>... Others>
constexpr Value least_of(Value value, Others... others) {
    ((value = others < value ? others : value), ...);
    return value;
}
template <class Value, std::same_as<Value>... Others>
constexpr Value greatest_of(Value value, Others... others) {
    ((value = others > value ? others : value), ...);
    return value;
}

}  // namespace tracefab
