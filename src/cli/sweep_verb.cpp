#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "batch/isolated_runs.hpp"
#include "batch/sweep/slurm.hpp"
#include "batch/sweep/views/summary.hpp"
#include "batch/sweep/work.hpp"
#include "cli/common_flags.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "host/interrupted.hpp"
#include "text/shell_words.hpp"
#include "text/wording.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 20> sweep_flags{{
    {"vary", "PATH=VALUES", "PATH is as for --set, or platform; VALUES is A,B,C or FROM..TO[:STEP]", 0, true},
    {"find", "PATH=LO..HI", "Bisect for the value at which the expectations begin to hold"},
    {"seeds", "N", "Run each point with N seeds"},
    {"measure", "PATH", "Add a value of report.json to the results", 0, true},
    {"out", "DIR", "Where the results go; a sweep that is there resumes"},
    {"keep", "", "Keep each point's trace and report in DIR/points"},
    {"jobs", "N", "How many run at a time (default: one for each core; 1 in each Slurm task)", 'j'},
    {"set", "PATH=VALUE", "Change a parameter at every point", 0, true},
    {"platform", "NAME|FILE", "As for run"},
    {"workload", "FILE", "As for run"},
    {"limit", "TIME", "As for run"},
    {"for", "TIME", "As for run"},
    {"verify", "", "As for run"},
    {"shard", "I/N", "Run only every Nth point, from the Ith"},
    {"no-gather", "", "With --shard: leave the results to a later --gather"},
    {"gather", "", "Run nothing, and write the results of the points that have run"},
    {"from", "DIR", "Take in the points of a shard that had another --out", 0, true},
    {"slurm", "", "Run as a Slurm job array, wait for it, and gather"},
    {"tasks", "N", "Slurm: the size of the array (default: one for each 100 points)"},
    {"sbatch", "OPTION", "Slurm: an option for sbatch, as in --sbatch=--time=30", 0, true},
}};

sweep::Request sweep_request(const Arguments& arguments) {
    if (arguments.operands(1).empty()) {
        throw InputError("sweep", "name a config, such as configs/demo.json");
    }
    if (!arguments.has("vary") && !arguments.has("find") && !arguments.has("seeds")) {
        throw InputError("sweep", "nothing varies; give --vary, --find or --seeds");
    }
    if (!arguments.has("out")) {
        throw InputError("sweep", "name a folder for the results with --out");
    }
    if (std::ranges::any_of(arguments.values("vary"), sweep::varies_platform)) {
        arguments.refuse({"platform"}, "--vary names the platforms; leave out one of them");
    }
    sweep::Words options = words_of(arguments, {"platform", "workload", "limit", "for", "verify", "set"});
    std::ranges::copy(guest_words(arguments), std::back_inserter(options));
    RunConfig base = config_of_run(arguments);
    fit_for_batch(base, "sweep", arguments.has("keep") ? "" : "--keep");
    base.warn_of_keys({"timing"}, R"(a sweep prints no such table; give --measure a path into "waits")");
    return {.config = arguments.operands().front(),
            .common_options = options,
            .base = base,
            .vary = arguments.values("vary"),
            .find = arguments.value("find"),
            .seeds = arguments.value("seeds"),
            .measures = arguments.values("measure"),
            .keeps_files = arguments.has("keep")};
}

void check_manner(const Arguments& arguments) {
    if (arguments.has("slurm")) {
        arguments.refuse({"shard", "gather"}, "--slurm shares out and gathers by itself; leave out one of them");
    } else {
        arguments.refuse({"tasks", "sbatch"}, "it needs --slurm");
    }
    if (arguments.has("shard")) {
        arguments.refuse({"gather"}, "it runs nothing, so it has no shard; leave out one of them");
    } else {
        arguments.refuse({"no-gather"}, "it needs --shard");
    }
}

sweep::Shard chosen_shard(const Arguments& arguments) {
    const std::optional<Json> value = arguments.value("shard");
    if (!value) {
        return {};
    }
    const std::string& text = value->string();
    if (const std::size_t slash = text.find('/'); slash != std::string::npos) {
        const sweep::Shard shard{parse_count(Json::from_flag("--shard", text.substr(0, slash))),
                                 parse_count(Json::from_flag("--shard", text.substr(slash + 1)))};
        if (shard.count != 0 && shard.number <= shard.count) {
            return shard;
        }
    }
    throw value->error("write I/N with I from 1 to N, such as 2/8");
}

/// Without its folder.
sweep::SlurmJob slurm_job(const Arguments& arguments, const sweep::Plan& plan) {
    sweep::SlurmJob job{.sweep_words = words_of(arguments, {"vary", "find", "seeds", "measure", "keep", "out"}),
                        .tasks = sweep::default_task_count(plan.most_runs()),
                        .cpus_per_task = arguments.has("jobs") ? job_count(arguments) : 1};
    std::ranges::copy(plan.common_words(), std::back_inserter(job.sweep_words));
    for (const Json& option : arguments.values("sbatch")) {
        const auto is_given = [&option](std::string_view name) { return option.string().starts_with(name); };
        if (is_given("--array") || is_given("-a")) {
            throw option.error("the sweep lays out the array; give its size with --tasks");
        }
        if (is_given("--clusters") || is_given("-M")) {
            throw option.error("the sweep could not follow the job there; name the cluster in SLURM_CLUSTERS");
        }
        job.sbatch_options.push_back(option.string());
    }
    if (const std::optional<Json> tasks = arguments.value("tasks")) {
        job.tasks = parse_count(*tasks);
        if (job.tasks == 0 || job.tasks > sweep::most_slurm_tasks) {
            throw tasks->error(fmt::format("an array has from 1 to {} tasks", grouped(sweep::most_slurm_tasks)));
        }
    }
    job.tasks = std::min(job.tasks, plan.pieces());
    return job;
}

void run_on_slurm(sweep::SlurmJob job, const sweep::Plan& plan, sweep::Folder& folder) {
    job.folder = folder.state() / "slurm";
    const std::string id = sweep::submit(job);
    std::cout << labelled("Slurm", fmt::format("job {}, with {}; their logs are in {}", id, counted(job.tasks, "task"),
                                               shell_word(job.folder.string())))
              << std::flush;
    sweep::await_job(id);
    folder.journal().read();
    if (!sweep::points_to_run(plan, folder.journal(), {}).empty()) {
        print_warnings(
            sweep::Words{"some tasks ended early; see their logs, and repeat the command to run what is missing"});
    }
}

sweep::Results publish_results(const sweep::Plan& plan, sweep::Folder& folder) {
    sweep::Results results = folder.publish([&] { return sweep::collect(plan, folder); });
    std::cout << sweep::summary_of(results)
              << labelled("Results",
                          shell_word((folder.path() / "results.csv").string()) + ", results.json and results.html")
              << std::flush;
    std::vector<std::string> unseen = results.warnings;
    for (const std::string& seen : folder.capture_warnings()) {
        std::erase(unseen, seen);
    }
    print_warnings(unseen);
    return results;
}

ExitStatus status_of(const sweep::Results& results) {
    const auto all_points = [&results](auto test) {
        return std::ranges::all_of(
            results.rows, [&test](const sweep::Row& row) { return row.result != nullptr && test(*row.result); });
    };
    if (all_points([](const sweep::PointResult& result) { return result.status == TestStatus::BadInput; })) {
        return ExitStatus::BadInput;
    }
    const bool is_answered =
        all_points([](const sweep::PointResult& result) { return result.is_finished(); }) &&
        std::ranges::all_of(results.findings, [](const sweep::Finding& each) { return each.holds_at.has_value(); });
    return is_answered ? ExitStatus::Success : ExitStatus::Failure;
}

ExitStatus perform_sweep(const Arguments& arguments) {
    check_manner(arguments);
    const sweep::Shard shard = chosen_shard(arguments);
    const std::size_t jobs = job_count(arguments);
    const Installation& installation = this_program();
    const sweep::Plan plan(sweep_request(arguments), installation);
    const sweep::SlurmJob job = slurm_job(arguments, plan);
    const sweep::Inputs inputs(plan, installation);
    sweep::Folder::Options options{.path = arguments.value("out")->string(),
                                   .must_exist = arguments.has("gather") && !arguments.has("from")};
    std::ranges::transform(arguments.values("from"), std::back_inserter(options.others), &Json::string);
    sweep::Folder folder(options, plan, inputs, installation);
    print_warnings(folder.capture_warnings());

    const bool gathers = !arguments.has("no-gather");
    try {
        if (!arguments.has("gather")) {
            folder.journal().forget_unfinished();
        }
        if (arguments.has("slurm") && !sweep::points_to_run(plan, folder.journal(), {}).empty()) {
            run_on_slurm(job, plan, folder);
        } else if (!arguments.has("gather")) {
            const std::size_t ran = sweep::work(plan, shard, jobs, inputs, folder, installation);
            std::cout << labelled("Ran", counted(ran, "point")) << '\n';
        }
    } catch (const Interrupted&) {
        if (gathers) {
            publish_results(plan, folder);
        }
        std::cerr << "tracefab: interrupted; the same command resumes the sweep\n";
        throw;
    }
    const ExitStatus status = gathers ? status_of(publish_results(plan, folder)) : ExitStatus::Success;
    if (!arguments.has("shard")) {
        return status;
    }
    folder.journal().forget_unfinished();
    return sweep::points_to_run(plan, folder.journal(), shard).empty() ? ExitStatus::Success : ExitStatus::Failure;
}

}  // namespace

Verb sweep_verb() {
    static const std::vector<Flag> flags = with_guest_flags(sweep_flags);
    return {.name = "sweep",
            .purpose = "Run a config at many values of its parameters, or search for one",
            .usage = "tracefab sweep CONFIG [--vary PATH=VALUES]... [--find PATH=LO..HI] [OPTION]... --out DIR",
            .example = "tracefab sweep configs/demo.json --vary tmc_etf0.size=1KiB..64KiB --out sizes",
            .flags = flags,
            .perform = perform_sweep};
}

}  // namespace tracefab::cli
