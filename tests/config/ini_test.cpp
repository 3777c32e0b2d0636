#include <gmock/gmock.h>

#include "config/settings.h"

namespace lateen {
namespace {

using testing::HasSubstr;

constexpr std::string_view kCleanIni = R"([System_Config.Mine]
core_clock=400e6
axi0_port=Sram
axi1_port=OffChipFlash
OffChipFlash_clock_scale=0.25
[Memory_Mode.Base]
const_mem_area=Axi1
arena_cache_size=1000
[Memory_Mode.Mine]
inherit=Memory_Mode.Base
arena_cache_size=2000
)";

ResolvedSystem resolveMine(const std::vector<std::string>& texts) {
  SystemSettings settings{.accelerator = "ethos-u55-64", .systemConfig = "Mine", .memoryMode = "Mine"};
  for (const std::string& text : texts) settings.configs.push_back({"mine.ini", text});
  return resolveSystem(settings);
}

std::string edited(std::string_view from, std::string_view to) {
  std::string text(kCleanIni);
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

TEST(Ini, MeansTheSameHoweverItWasSaved) {
  for (const std::string& text :
       {std::string(kCleanIni), "\xEF\xBB\xBF" + edited("\n", "\r\n"), edited("\n", "\r"), edited("=", "\t: "),
        edited("\n", " ; a remark = 1\n\n# [another]\n\t"), edited("core_clock=400e6", "CORE_Clock = 400_000_000.0"),
        edited("OffChipFlash_clock", "offchipflash_clock"), edited("2000\n", "2e3"),
        edited("=OffChipFlash", "=\"OffChipFlash\"")}) {
    const auto [system, warnings] = resolveMine({text});
    EXPECT_EQ(system.coreClock, 400e6) << text;
    EXPECT_EQ(system.memories[1].kind, MemoryKind::OffChipFlash);
    EXPECT_EQ(system.memories[1].clockScale, 0.25);
    EXPECT_EQ(system.constantPort, 1);
    EXPECT_EQ(system.sramBudget, 2000);
    EXPECT_THAT(warnings, testing::IsEmpty());
  }
}

TEST(Ini, NamesTheLineAndTheRemedyOfAFault) {
  struct Fault {
    std::string_view from, to;
    int line;
    std::string_view message;
  };
  for (const Fault& fault : std::initializer_list<Fault>{
           {"core_clock", "core_clok", 2, "Did you mean 'core_clock'?"},
           {"400e6", "400 MHz", 2, "with no unit"},
           {"400e6", "nan", 2, "Give a number"},
           {"0.25", "0,25", 5, "no commas"},
           {"0.25", "0", 5, "Give a number"},
           {"=2000", "=-1", 11, "whole number"},
           {"=OffChipFlash", "=OffChipFlsh", 4, "Did you mean 'OffChipFlash'?"},
           {"System_Config", "System_Confg", 1, "Did you mean [System_Config.Mine]?"},
           {"System_Config.Mine", "System_Config.Nine", 1, "Did you mean 'Nine'?"},
           {"inherit=Memory_Mode.Base", "inherit=Base", 10, "Did you mean 'Memory_Mode.Base'?"},
           {"const_mem_area=Axi1", "inherit=Memory_Mode.Mine", 7, "Memory_Mode.Base -> Memory_Mode.Mine"},
           {"axi0_port=Sram", "Core_Clock=1", 3, "also on line 2"},
           {"Mode.Mine]", "Mode.Base]", 9, "also on line 6"},
           {"axi0_port=Sram", "axi0_port Sram", 3, "key=value"},
           {"Base]", "Base", 6, "closing"},
           {"[System_Config.Mine]", "", 2, "Put a section"},
           {"core", std::string_view("c\0o\0", 4), 1, "UTF-8"}}) {
    try {
      resolveMine({edited(fault.from, fault.to)});
      ADD_FAILURE() << fault.to << " was accepted";
    } catch (const IniError& error) {
      EXPECT_EQ(error.place().line, fault.line) << error.what();
      EXPECT_THAT(error.what(), HasSubstr(fault.message));
    }
  }
}

TEST(Ini, OnlyWarnsOfAKeyThatResemblesNone) {
  EXPECT_THAT(resolveMine({edited("axi0_port", "vendor_note")}).warnings, testing::ElementsAre(HasSubstr("line 3")));
}

TEST(Ini, MergesFilesAndTakesDefaultsAndBuiltInSections) {
  const System system = resolveMine({std::string(kCleanIni), "[System_Config.Mine]\ncore_clock=1e6\n",
                                     "[DEFAULT]\nSram_read_latency=7\n"})
                            .system;
  EXPECT_EQ(system.coreClock, 1e6);
  EXPECT_EQ(system.memories[1].clockScale, 0.25);
  EXPECT_EQ(system.memories[0].readLatency, 7);
  EXPECT_EQ(resolveMine({edited("=Memory_Mode.Base", "=Memory_Mode.Sram_Only")}).system.constantPort, 0);
}

TEST(Ini, LimitsInheritance) {
  std::string text = edited("const_mem_area=Axi1", "inherit=Level0");
  for (int level = 0; level < 100; ++level) text += formatText("[Level{}]\ninherit=Level{}\n", level, level + 1);
  EXPECT_THAT([&] { resolveMine({text}); }, testing::ThrowsMessage<IniError>(HasSubstr("more than 64 deep")));
}

}  // namespace
}  // namespace lateen
