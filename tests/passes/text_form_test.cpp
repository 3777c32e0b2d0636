#include "graph/text_form.h"

#include <gtest/gtest.h>
#include <tflite_generated.h>

#include "base/error.h"
#include "passes/support.h"

namespace lateen {

Graph graphFromText(std::string_view text) {
  return parseGraph(text, [](std::string_view name) {
    for (const tflite::BuiltinOperator code : tflite::EnumValuesBuiltinOperator()) {
      if (name == tflite::EnumNameBuiltinOperator(code)) return static_cast<OpKind>(code);
    }
    return OpKind::Custom;
  });
}

namespace {

TEST(TextForm, PrintsWhatItParsed) {
  const std::string text =
      "input %0:int8:1x8x8x3:0.5@-1\n"
      "%1:int8:1x4x8x8:0.25@0 = CONV_2D %0 int8:8x1x1x3:0.01@0:=* - activation=3 padding=1 stride_y=2\n"
      "%2:int8:1x2x8x8:0.25@0 %3:int8:1x2x8x8:0.25@0 = SPLIT int32:scalar:=1 %1\n"
      "%4:int8:1x2x8x8:0.1@3 = LEAKY_RELU %2 factor=0.2\n"
      "= Log %3\n"
      "output %4 %3\n";
  const Graph graph = graphFromText(text);
  EXPECT_EQ(printGraph(graph), text);
  EXPECT_EQ(graph.operators[OperatorId{0}].kind, OpKind::Conv2d);
  EXPECT_EQ(graph.operators[OperatorId{0}].get<WindowAttributes>().stride, (Yx{2, 1}));
}

TEST(TextForm, RejectsWhatItCannotRead) {
  EXPECT_THROW(graphFromText("input %0:int9:4"), InputError);
  EXPECT_THROW(graphFromText("%1:int8:4 = ABS %0"), InputError);
  EXPECT_THROW(graphFromText("%1:int8:4 = ABS colour=1"), InputError);
  EXPECT_THROW(graphFromText("%1:int8:4"), InputError);
}

}  // namespace
}  // namespace lateen
