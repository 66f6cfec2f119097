#include "software/user_signals.hpp"

#include <unistd.h>

namespace tracefab {
namespace {

UserSignals* in_charge = nullptr;

}  // namespace

UserSignals::UserSignals(const OutputFolder& out) : out_(out), owner_(getpid()) {
    in_charge = this;
    struct sigaction action {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigfillset(&action.sa_mask);
    for (std::size_t index = 0; index < handled.size(); ++index) {
        sigaction(handled[index], nullptr, &old_actions_[index]);
        // A shell ignores SIGINT for a job in the background, and means it.
        if (old_actions_[index].sa_handler != SIG_IGN) {
            sigaction(handled[index], &action, nullptr);
        }
    }
}

UserSignals::~UserSignals() {
    for (std::size_t index = 0; index < handled.size(); ++index) {
        sigaction(handled[index], &old_actions_[index], nullptr);
    }
    in_charge = nullptr;
}

bool UserSignals::has_tolerated_one() {
    return in_charge != nullptr && in_charge->received() != 0;
}

void UserSignals::on_signal(int signal, siginfo_t* info, void* /*context*/) {
    // A child that was forked has this handler too, but the folder is not its own.
    if (UserSignals& self = *in_charge; getpid() == self.owner_) {
        if (self.tolerate(signal, *info)) {
            return;
        }
        self.out_.discard_from_signal_handler();
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);  // It strikes when the handler returns.
}

bool UserSignals::tolerate(int signal, const siginfo_t& info) {
    const auto now = std::chrono::steady_clock::now();
    if (received_ == 0 && tolerates_one_ != 0) {
        received_ = signal;
        received_at_ = now;
        return true;
    }
    // timeout(1) sends its signal twice: to its command, and to its process group.
    constexpr std::chrono::milliseconds echo_time{20};
    return signal == received_ && info.si_code == SI_USER && now - received_at_ < echo_time;
}

}  // namespace tracefab
