#include "report/summary.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "report/format.h"

namespace lateen {
namespace {

// A sentence may quote a tensor's whole name.
std::string withShortNames(std::string_view sentence) {
  std::string text;
  for (size_t start = 0; start <= sentence.size();) {
    const size_t end = std::min(sentence.find(' ', start), sentence.size());
    text += (start > 0 ? " " : "") + shortName(sentence.substr(start, end - start));
    start = end + 1;
  }
  return text;
}

}  // namespace

std::string_view toString(Site site) {
  return std::array<std::string_view, 3>{"npu", "cpu", "removed"}[static_cast<size_t>(site)];
}

std::string_view toString(Bound bound) {
  return std::array<std::string_view, 4>{"none", "compute", "sram", "external-memory"}[static_cast<size_t>(bound)];
}

std::string_view toString(ArenaBlock::Kind kind) {
  return std::array<std::string_view, 3>{"tensor", "rolling-buffer", "weights"}[static_cast<size_t>(kind)];
}

int32_t countOperators(const Report& report, Site site) {
  return static_cast<int32_t>(std::ranges::count(report.operators, site, &OperatorReport::site));
}

double estimatedSeconds(const Report& report) { return static_cast<double>(report.cycles) / report.system.coreClock; }

std::string describeTarget(const System& system) {
  return printable(formatText("{}, {}, {}", system.accelerator.name, system.configName, system.memoryModeName));
}

std::string verdictOf(const Report& report) {
  const MemoryReport& memory = report.memory;
  const int32_t onCpu = countOperators(report, Site::Cpu);
  std::string where = "Everything runs on the NPU.";
  if (onCpu > 0) where = formatText("{} {} on the CPU.", counted(onCpu, "operator"), onCpu == 1 ? "stays" : "stay");
  if (report.npuParts == 0) where = "Nothing runs on the NPU.";
  const std::string needed = readableSize(memory.sramBytes);
  if (!report.system.sramBudget) return formatText("Needs {} of SRAM. {}", needed, where);
  const int64_t budget = *report.system.sramBudget;
  if (memory.fits)
    return formatText("Fits: needs {} of the {} of SRAM allowed. {}", needed, readableSize(budget), where);
  return formatText("Does not fit: needs {} of SRAM, {} more than the {} allowed. {}", needed,
                    readableSize(memory.sramBytes - budget), readableSize(budget), where);
}

std::string adviceOnFitting(const Report& report) {
  if (report.memory.fits) return {};
  return formatText(
      "The least SRAM that would do is {} bytes. Allow that much, or make the tensors that are alive at the peak "
      "smaller, with a smaller input or fewer channels{}.",
      groupedDigits(report.memory.leastSramBytes),
      countOperators(report, Site::Cpu) > 0 ? ". A CPU operator needs its inputs and outputs whole" : "");
}

std::vector<Figure> headlineFigures(const Report& report) {
  const MemoryReport& memory = report.memory;
  const std::string arena = formatText("{} bytes of tensor arena; TFLite Micro's own bookkeeping comes on top",
                                       groupedDigits(memory.arenaBytes));
  std::vector<Figure> figures;
  if (report.system.hasDedicatedCache()) {
    figures.push_back({"SRAM", readableSize(memory.cacheBytes),
                       formatText("{} bytes of the NPU's own cache", groupedDigits(memory.cacheBytes))});
  }
  const bool arenaInSram = report.system.memories[report.system.arenaPort].kind == MemoryKind::Sram;
  figures.push_back({arenaInSram && figures.empty() ? "SRAM" : "Arena", readableSize(memory.arenaBytes), arena});
  const std::string weights = formatText("; the NPU's weights take {}, from {}", readableSize(memory.weightBytes),
                                         readableSize(memory.originalWeightBytes));
  figures.push_back(
      {"Flash", readableSize(memory.fileBytes), "the whole file" + (memory.weightBytes > 0 ? weights : "")});
  const int32_t onNpu = countOperators(report, Site::Npu);
  const int32_t onCpu = countOperators(report, Site::Cpu);
  const int32_t removed = countOperators(report, Site::Removed);
  if (report.npuParts > 0) {
    figures.push_back({"Time", readableTime(estimatedSeconds(report)),
                       formatText("an estimate: {} NPU cycles at {:g} MHz{}", groupedDigits(report.cycles),
                                  report.system.coreClock / 1e6, onCpu > 0 ? "; the CPU's time comes on top" : "")});
  }
  figures.push_back({"On the NPU", formatText("{} of {}", onNpu, onNpu + onCpu),
                     formatText("operators, in {}{}", counted(report.npuParts, "part"),
                                removed > 0 ? formatText("; {} more optimised away", removed) : "")});
  return figures;
}

std::vector<CpuGroup> groupCpuOperators(const Report& report) {
  std::vector<CpuGroup> groups;
  std::map<std::pair<std::string, std::string>, size_t> positions;
  for (int32_t index = 0; index < std::ssize(report.operators); ++index) {
    const OperatorReport& op = report.operators[index];
    if (op.site != Site::Cpu) continue;
    const CpuReason reason = op.cpuReason.value_or(CpuReason{});
    const auto [position, isNew] = positions.try_emplace({op.type, reason.rule}, groups.size());
    if (isNew) groups.push_back({op.type, reason});
    groups[position->second].operators.push_back(
        formatText("#{} {}: {}", index, shortName(op.name), withShortNames(reason.found)));
  }
  return groups;
}

std::vector<std::string> describeInexactOperators(const Report& report) {
  std::vector<std::string> lines;
  for (size_t index = 0; index < report.operators.size(); ++index) {
    const OperatorReport& op = report.operators[index];
    if (op.inexactReason.empty()) continue;
    const std::string bound = op.errorBound > 0 ? formatText("within {}; ", op.errorBound) : "";
    lines.push_back(formatText("#{} {} {}: {}{}", index, op.type, shortName(op.name), bound, op.inexactReason));
  }
  return lines;
}

}  // namespace lateen
