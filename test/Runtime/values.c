// Strings, sequences, optionals, maps and packed elements through the C API.
// RUN: rm -rf %t && mkdir %t
// RUN: onnx-translate %S/Inputs/values.onnxtxt -o %t/model.so
// RUN: %cc -O1 -Wall -Werror -I%t %s %t/model.so \
// RUN:   -Wl,-rpath,%t -o %t/test && %t/test

#include "model.h"

#include <assert.h>
#include <string.h>

static void checkOutputs(const onnxcc_context *context) {
  const onnxcc_string *longer = onnxcc_output(context, 0)->data;
  assert(longer[0].length == 4 && memcmp(longer[0].data, "a\0b!", 5) == 0);
  assert(strcmp(longer[1].data, "!") == 0);

  const onnxcc_value *reversed = onnxcc_output(context, 1);
  const onnxcc_value *rows = reversed->data;
  assert(reversed->kind == ONNXCC_SEQUENCE && reversed->count == 2);
  assert(rows[0].shape[0] == 2 && ((const float *)rows[0].data)[1] == 3);
  assert(rows[1].shape[0] == 1 && ((const float *)rows[1].data)[0] == 1);

  assert(*(const char *)onnxcc_output(context, 2)->data == 0);

  const onnxcc_value *map = onnxcc_output(context, 3)->data;
  const onnxcc_value *columns = map->data;
  assert(map->kind == ONNXCC_MAP && map->count == 2);
  assert(((const int64_t *)columns[0].data)[1] == 9);
  assert(((const float *)columns[1].data)[1] == 3);

  const int32_t *wide = onnxcc_output(context, 4)->data;
  assert(wide[0] == -1 && wide[1] == 2 && wide[2] == -8);
}

int main(void) {
  const int64_t sizes[] = {0, 1, 2, 3};
  const onnxcc_string words[] = {{"a\0b", 3}, {NULL, 0}};
  const float numbers[] = {1, 2, 3};
  const uint8_t packed[] = {0x2f, 0x08};
  onnxcc_value rows[] = {
      onnxcc_tensor(ONNXCC_FLOAT, 1, &sizes[1], numbers),
      onnxcc_tensor(ONNXCC_FLOAT, 1, &sizes[2], numbers + 1)};
  onnxcc_value inputs[] = {onnxcc_tensor(ONNXCC_STRING, 1, &sizes[2], words),
                           {.kind = ONNXCC_SEQUENCE, .data = rows, .count = 2},
                           {.kind = ONNXCC_OPTIONAL},
                           onnxcc_tensor(ONNXCC_INT4, 1, &sizes[3], packed)};

  onnxcc_model *model = NULL;
  onnxcc_context *context = NULL;
  onnxcc_error error;
  assert(!onnxcc_create_model(model_library(), NULL, &model, NULL));
  assert(!onnxcc_create_context(model, &context, NULL));
  assert(!onnxcc_run(context, inputs, 4, NULL));
  checkOutputs(context);

  rows[1].element_type = ONNXCC_INT32;
  assert(onnxcc_run(context, inputs, 4, &error) == ONNXCC_INVALID_ARGUMENT);
  assert(strstr(error.message, "rows"));
  rows[1].element_type = ONNXCC_FLOAT;

  inputs[1].count = 0;
  assert(onnxcc_run(context, inputs, 4, &error) == ONNXCC_FAILED_CHECK);
  assert(strstr(error.message, "Sequence"));
  inputs[1].count = 2;

  assert(!onnxcc_run(context, inputs, 4, NULL));
  checkOutputs(context);
  onnxcc_destroy_context(context);
  onnxcc_destroy_model(model);
}
