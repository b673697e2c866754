//===- Schema.cpp - What libonnx knows about the standard operators -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schema.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Frontend/Import/Proto.h"
#include "onnxcc/Support/Text.h"

#include "onnx/defs/schema.h"

using namespace mlir;
using ::onnx::AttributeProto;
using ::onnx::OpSchema;
using ::onnx::OpSchemaRegistry;

namespace onnxcc::legalize {

std::optional<Schema> Schema::find(StringRef domain, StringRef type,
                                   int64_t opset) {
  int version = static_cast<int>(std::clamp<int64_t>(opset, 0, INT32_MAX));
  if (const OpSchema *schema =
          OpSchemaRegistry::Schema(type.str(), version, domain.str()))
    return Schema(*schema);
  return std::nullopt;
}

std::optional<Schema> Schema::findTyped(StringRef type) {
  if (std::optional<Schema> schema = find("", type))
    return schema;
  for (const auto &domain :
       OpSchemaRegistry::DomainToVersionRange::Instance().Map())
    if (std::optional<Schema> schema = find(domain.first, type))
      return schema;
  return std::nullopt;
}

std::vector<Schema> Schema::getAll() {
  std::vector<Schema> all;
  for (const OpSchema &copy : OpSchemaRegistry::get_all_schemas_with_history())
    all.push_back(Schema(*OpSchemaRegistry::Schema(
        copy.Name(), copy.since_version(), copy.domain())));
  return all;
}

std::optional<Versions> Schema::getOpsets(StringRef domain) {
  const auto &known = OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  auto range = known.find(domain.str());
  if (range == known.end())
    return std::nullopt;
  return Versions{range->second.first, range->second.second};
}

StringRef Schema::getDomain() const { return schema->domain(); }

StringRef Schema::getType() const { return schema->Name(); }

int64_t Schema::getVersion() const { return schema->since_version(); }

SmallVector<StringRef> Schema::getGraphNames() const {
  SmallVector<StringRef> names;
  for (const auto &[name, attribute] : schema->attributes())
    if (attribute.type == AttributeProto::GRAPH)
      names.push_back(name);
  llvm::sort(names);
  return names;
}

SmallVector<StringRef> Schema::getInputNames() const {
  SmallVector<StringRef> names;
  for (const OpSchema::FormalParameter &parameter : schema->inputs())
    names.push_back(parameter.GetName());
  return names;
}

bool Schema::isOptionalOutput(size_t index) const {
  return index < schema->outputs().size() &&
         schema->outputs()[index].GetOption() == OpSchema::Optional;
}

bool Schema::hasFunctionBody() const {
  return schema->HasFunction() || schema->HasContextDependentFunction();
}

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

using Parameters = ArrayRef<OpSchema::FormalParameter>;

static bool isVariadic(Parameters parameters) {
  return !parameters.empty() &&
         parameters.back().GetOption() == OpSchema::Variadic;
}

/// Gives `given` the length of the typed op's list.
template <typename T, typename IsPresent>
static void fitList(Node &node, StringRef kind, SmallVectorImpl<T> &given,
                    Parameters parameters, T absent, IsPresent isPresent) {
  size_t fixed = parameters.size() - isVariadic(parameters);
  if (isVariadic(parameters)) {
    size_t least = fixed + parameters.back().GetMinArity();
    if (given.size() < least && least > fixed)
      node.error() << "has " << given.size() << " " << kind
                   << "s, expected at least " << least;
  } else {
    while (given.size() > fixed && !isPresent(given.back()))
      given.pop_back();
    if (given.size() > fixed)
      node.error() << "has " << given.size() << " " << kind
                   << "s, expected at most " << fixed;
  }
  given.resize(std::max(given.size(), fixed), absent);
}

void Schema::checkArity(Node &node) const {
  Parameters inputs = schema->inputs();
  fitList(node, "input", node.inputs, inputs, Expr(),
          [](Expr input) { return bool(input); });
  fitList<Type>(node, "output", node.outputs, schema->outputs(),
                NoneType::get(node.loc.getContext()),
                [](Type type) { return !isa<NoneType>(type); });
  if (node.hasFailed())
    return;
  for (auto [index, input] : llvm::enumerate(node.inputs)) {
    const auto &parameter = inputs[std::min(index, inputs.size() - 1)];
    if (!input && parameter.GetOption() != OpSchema::Optional)
      node.error() << "input " << index << " (" << parameter.GetName()
                   << ") is missing, and is not optional";
  }
  for (auto [index, type] : llvm::enumerate(node.outputs))
    if (isa<NoneType>(type) && !isOptionalOutput(index))
      type = onnx::UnknownType::get(type.getContext());
}

void Schema::checkInputTypes(Node &node, std::optional<Schema> own) const {
  Parameters inputs = schema->inputs();
  // By type variable: the first input that has it, and its type.
  llvm::StringMap<std::pair<std::string, std::string>> bound;
  for (auto [index, input] : llvm::enumerate(node.inputs)) {
    if (!input)
      continue;
    const auto &parameter = inputs[std::min(index, inputs.size() - 1)];
    std::string name = parameter.GetOption() == OpSchema::Variadic
                           ? "input " + std::to_string(index)
                           : parameter.GetName();
    std::string type = describeType(input.getValue().getType());
    SmallVector<StringRef> allowed;
    for (const std::string *choice : parameter.GetTypes())
      allowed.push_back(*choice);
    if (own && index < own->schema->inputs().size())
      if (const auto &old = own->schema->inputs()[index];
          old.GetName() == parameter.GetName() &&
          old.GetTypeStr() == parameter.GetTypeStr())
        for (const std::string *choice : old.GetTypes())
          if (!llvm::is_contained(allowed, *choice))
            allowed.push_back(*choice);
    // Our expansions use operators on more types than the standard lists.
    if (!node.isOurs() && !node.isVerified &&
        !llvm::is_contained(allowed, type)) {
      llvm::sort(allowed);
      node.error() << name << " has type " << type << ", expected "
                   << (allowed.size() > 1 ? "one of " : "")
                   << llvm::join(allowed, ", ");
    }
    if (!parameter.GetIsHomogeneous())
      continue;
    const auto &[first, expected] =
        bound.try_emplace(parameter.GetTypeStr(), name, type).first->second;
    if (type != expected)
      node.error() << name << " has type " << type << ", expected that of "
                   << first << ", which is " << expected;
  }
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static std::optional<int64_t> toInt(Attribute attr) {
  auto integer = dyn_cast<IntegerAttr>(attr);
  if (!integer)
    return std::nullopt;
  return integer.getType().isInteger(1) ? integer.getValue().getBoolValue()
                                        : integer.getValue().trySExtValue();
}

/// Converters write a float that is a whole number as an integer.
static std::optional<float> toFloat(Attribute attr) {
  if (auto real = dyn_cast<FloatAttr>(attr))
    return static_cast<float>(real.getValueAsDouble());
  return toInt(attr);
}

template <typename T>
static Attribute toArray(Attribute attr,
                         std::optional<T> (*convert)(Attribute)) {
  auto list = dyn_cast<ArrayAttr>(attr);
  if (!list)
    return dyn_cast<detail::DenseArrayAttrImpl<T>>(attr);
  SmallVector<T> items;
  for (Attribute item : list) {
    std::optional<T> converted = convert(item);
    if (!converted)
      return {};
    items.push_back(*converted);
  }
  return detail::DenseArrayAttrImpl<T>::get(attr.getContext(), items);
}

/// `attr` as a typed op holds it, or null if it is not of `kind`.
static Attribute convert(Attribute attr, AttributeProto::AttributeType kind) {
  Builder builder(attr.getContext());
  switch (kind) {
  case AttributeProto::INT:
    if (std::optional<int64_t> value = toInt(attr))
      return builder.getI64IntegerAttr(*value);
    return {};
  case AttributeProto::FLOAT:
    if (std::optional<float> value = toFloat(attr))
      return builder.getF32FloatAttr(*value);
    return {};
  case AttributeProto::INTS:
    return toArray(attr, toInt);
  case AttributeProto::FLOATS:
    return toArray(attr, toFloat);
  case AttributeProto::STRING:
    return dyn_cast<StringAttr>(attr);
  case AttributeProto::STRINGS:
    if (auto list = dyn_cast<ArrayAttr>(attr))
      return llvm::all_of(list, llvm::IsaPred<StringAttr>) ? list : nullptr;
    return {};
  case AttributeProto::TENSOR:
  case AttributeProto::SPARSE_TENSOR:
    return onnx::isTensorAttr(attr) ? attr : nullptr;
  case AttributeProto::TYPE_PROTO:
    return dyn_cast<TypeAttr>(attr);
  default:
    return {};
  }
}

static std::string describeKind(AttributeProto::AttributeType kind) {
  return StringRef(AttributeProto::AttributeType_Name(kind)).lower();
}

static std::string describeKind(Attribute attr) {
  AttributeProto proto;
  return succeeded(exportAttribute(attr, proto)) && proto.type()
             ? describeKind(proto.type())
             : "unknown";
}

static Attribute getDefault(const OpSchema::Attribute &attribute,
                            Location loc) {
  if (!attribute.default_value.type())
    return {};
  return convert(importAttribute(attribute.default_value, loc), attribute.type);
}

static void appendChecked(Node &node, NamedAttribute given,
                          AttributeProto::AttributeType kind,
                          NamedAttrList &checked) {
  if (Attribute value = convert(given.getValue(), kind))
    checked.append(given.getName(), value);
  else
    node.error() << "attribute " << quote(given.getName().strref())
                 << " has type " << describeKind(given.getValue())
                 << ", expected " << describeKind(kind);
}

void checkAttribute(Node &node, StringRef name, AttrKind kind) {
  static constexpr AttributeProto::AttributeType types[] = {
      AttributeProto::INT,  AttributeProto::FLOAT,  AttributeProto::STRING,
      AttributeProto::INTS, AttributeProto::FLOATS, AttributeProto::STRINGS};
  if (std::optional<NamedAttribute> given = node.attrs.all.getNamed(name)) {
    node.attrs.erase(name);
    appendChecked(node, *given, types[static_cast<size_t>(kind)],
                  node.attrs.all);
  }
}

void Schema::checkAttributes(Node &node) const {
  const auto &known = schema->attributes();
  auto find = [&](StringRef name) -> const OpSchema::Attribute * {
    if (auto found = known.find(name.str()); found != known.end())
      return &found->second;
    node.error() << "the operator has no attribute " << quote(name)
                 << " in this opset";
    return nullptr;
  };
  NamedAttrList checked;
  for (NamedAttribute given : node.attrs.all) {
    // Frameworks leave notes of their own, and opset 1 has a hint on buffers.
    StringRef name = given.getName();
    if (name.starts_with("_") || name == "consumed_inputs")
      continue;
    const OpSchema::Attribute *attribute = find(name);
    if (!attribute)
      return;
    appendChecked(node, given, attribute->type, checked);
  }
  for (const auto &[name, graph] : node.graphs)
    if (const auto *attribute = find(name);
        attribute && attribute->type != AttributeProto::GRAPH)
      node.error() << "attribute " << quote(name) << " has type graph, "
                   << "expected " << describeKind(attribute->type);
  node.attrs.all = checked;
  for (const auto &[name, attribute] : known)
    if (attribute.required && name != "consumed_inputs" && !node.has(name) &&
        !node.graphs.count(name))
      node.error() << "attribute " << quote(name)
                   << " is missing, and is not optional";
  addDefaults(node);
}

void Schema::addDefaults(Node &node) const {
  for (const auto &[name, attribute] : schema->attributes())
    if (Attribute value = getDefault(attribute, node.loc);
        !node.has(name) || node.attrs.all.get(name) == value)
      node.set({name, value});
}

NamedAttrList Schema::withoutDefaults(const Node &node) const {
  NamedAttrList attrs;
  for (const auto &[name, attribute] : schema->attributes())
    if (Attribute value = node.attrs.get(name);
        value && value != getDefault(attribute, node.loc))
      attrs.set(name, value);
  return attrs;
}

//===----------------------------------------------------------------------===//
// Function bodies
//===----------------------------------------------------------------------===//

namespace {
/// Tells the node which attributes the builder of its body asks for.
struct BodyContext : ::onnx::FunctionBodyBuildContextImpl {
  BodyContext(const Node &node, const ::onnx::NodeProto &proto,
              const std::vector<::onnx::TypeProto> &types)
      : FunctionBodyBuildContextImpl(proto, types), node(node) {}

  const AttributeProto *getAttribute(const std::string &name) const override {
    node.attrs.get(name);
    return FunctionBodyBuildContextImpl::getAttribute(name);
  }

  const Node &node;
};
} // namespace

/// Reads the attributes of `node` that the nodes of `body` refer to.
template <typename Body>
static void readReferences(const Body &body, const Node &node) {
  for (const ::onnx::NodeProto &part : body.node())
    for (const AttributeProto &attribute : part.attribute()) {
      node.attrs.get(attribute.ref_attr_name());
      readReferences(attribute.g(), node);
    }
}

/// Builds the body that suits the attributes and input types of `node`.
static bool buildBody(const OpSchema &schema, const Node &node,
                      ::onnx::FunctionProto &body) {
  ::onnx::NodeProto proto;
  std::vector<::onnx::TypeProto> types;
  for (Expr input : node.inputs) {
    proto.add_input(input ? "input" : "");
    types.emplace_back();
    if (input)
      exportType(input.getValue().getType(), types.back());
  }
  for (size_t index = 0; index < node.outputs.size(); ++index)
    proto.add_output(node.hasOutput(index) ? "output" : "");
  for (NamedAttribute attr : node.attrs.all) {
    AttributeProto &exported = *proto.add_attribute();
    exported.set_name(attr.getName().str());
    if (failed(exportAttribute(attr.getValue(), exported)))
      return false;
  }
  return schema.BuildContextDependentFunction(BodyContext(node, proto, types),
                                              body);
}

OwningOpRef<func::FuncOp> Schema::getFunctionBody(Node &node) const {
  ::onnx::FunctionProto body;
  try {
    if (!schema->HasContextDependentFunction())
      body = *schema->GetFunction();
    else if (!buildBody(*schema, node, body))
      node.error() << "the standard defines no result for these attributes "
                      "and input types";
  } catch (const std::exception &error) {
    node.error() << escapeText(error.what());
  }
  if (node.hasFailed())
    return nullptr;
  readReferences(body, node);
  for (int index = body.output_size() - 1; index >= 0; --index)
    if (!node.hasOutput(index))
      body.mutable_output()->DeleteSubrange(index, 1);
  return importFunction(body, getVersion(), node.loc);
}

} // namespace onnxcc::legalize
