#include "sylar/config/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "sylar/config/codec.h"
#include "sylar/config/tree_builder.h"

namespace sylar {
namespace {

using detail::ConfigTreeBuilder;
using NodeKind = ConfigNode::Kind;

constexpr const char* kHiddenSecret = "<secret>";

int LineOf(const YAML::Mark& mark) { return mark.is_null() ? 0 : mark.line + 1; }

class YamlEvents final : public YAML::EventHandler {
public:
    explicit YamlEvents(ConfigTreeBuilder& tree) : m_tree(tree) {}

    void OnDocumentStart(const YAML::Mark& mark) override {
        // At a stray comma the parser yields empty documents for ever.
        if (std::exchange(m_documentStart, mark.pos) == mark.pos) {
            m_tree.fail(LineOf(mark), "syntax error: unexpected character");
        }
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        m_tree.addLeaf({}, LineOf(mark), anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        m_tree.addAlias(LineOf(mark), anchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& text) override {
        refuseTag(mark, tag, text.empty());
        m_tree.addLeaf(ConfigNode::Scalar(text), LineOf(mark), anchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value) override {
        refuseTag(mark, tag);
        m_tree.open(NodeKind::list, LineOf(mark), anchor);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value) override {
        refuseTag(mark, tag);
        m_tree.open(NodeKind::map, LineOf(mark), anchor);
    }
    void OnSequenceEnd() override { m_tree.close(); }
    void OnMapEnd() override { m_tree.close(); }

private:
    // Otherwise `!include other.yml` would read as a name, and a password `!abc` or `!!abc` as
    // nothing.
    void refuseTag(const YAML::Mark& mark, std::string_view tag, bool standsAlone = false) const {
        constexpr std::string_view kDoubleMark = "tag:yaml.org,2002:";  // What `!!` stands for.
        constexpr std::string_view kMayBeEmpty[] = {"binary", "map", "null", "seq", "set", "str"};
        const bool isAValue = standsAlone && tag.starts_with(kDoubleMark) &&
                              std::ranges::count(kMayBeEmpty, tag.substr(kDoubleMark.size())) == 0;
        if (isAValue || (tag.size() > 1 && tag[0] == '!')) {
            m_tree.fail(LineOf(mark), "tags are not supported; quote a value that starts with !");
        }
    }

    ConfigTreeBuilder& m_tree;
    int m_documentStart = -1;
};

// An ASCII character as `text` would hold it. The parser knows UTF-16 and UTF-32 by their first
// character, which is a byte order mark or ASCII.
std::string InEncodingOf(std::string_view text, char character) {
    const bool bigEndian = text.starts_with("\xfe\xff") || text.starts_with('\0');
    const bool wide = bigEndian || text.starts_with("\xff\xfe") || text.find('\0') == 1;
    const bool widest =
        text.size() >= 4 && text.substr(bigEndian ? 0 : 2, 2) == std::string(2, '\0');
    std::string unit(!wide ? 1 : widest ? 4 : 2, '\0');
    (bigEndian ? unit.back() : unit.front()) = character;
    return unit;
}

// Covers two gaps of yaml-cpp. It takes a lone CR for text, and it lets the end of the input close
// a quote unless the last line is unfinished, which a comment makes it.
std::string PrepareForParser(std::string_view text) {
    const std::string cr = InEncodingOf(text, '\r');
    const std::string lf = InEncodingOf(text, '\n');
    std::string prepared(text);
    for (size_t at = text.find(cr); at != text.npos; at = text.find(cr, at + 1)) {
        if (at % cr.size() == 0 && !text.substr(at + cr.size()).starts_with(lf)) {
            prepared.replace(at, cr.size(), lf);
        }
    }
    if (!prepared.ends_with(lf)) prepared += lf;
    return prepared + InEncodingOf(text, '#');
}

// The parser says what it met. This says what people have usually done to cause that.
std::string ExplainSyntaxError(const YAML::Exception& error, const std::string& text) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) return "a quote is not closed";
    std::istringstream lines(text);
    std::string previous;
    std::string line;
    for (int i = 0; i <= error.mark.line; ++i) {
        previous.swap(line);
        std::getline(lines, line);
    }
    if (line.find('\t') < line.find_first_not_of(" \t")) return "indent with spaces, not tabs";
    if (line.starts_with("```")) return "remove the ``` lines around the YAML";
    if ((previous + line).find(":\u00a0") != std::string::npos) {
        return "a colon is followed by a no-break space; type a plain one";
    }
    if (line.find("[::") != std::string::npos && line.find_first_of("'\"") == std::string::npos) {
        return "put an address with square brackets in quotes";
    }
    if (error.msg != YAML::ErrorMsg::UNKNOWN_TOKEN) return error.msg;
    return "put a value that starts with a sign such as % or @ in quotes";
}

void ParseInto(ConfigTreeBuilder& tree, const std::string& text) try {
    std::istringstream input(text);
    YAML::Parser parser(input);
    YamlEvents events(tree);
    while (parser.HandleNextDocument(events)) {
    }
} catch (const YAML::Exception& error) {
    tree.fail(LineOf(error.mark), "syntax error: " + ExplainSyntaxError(error, text));
}

// The scanner gives no event while a bracket is open that may turn out to start a key. So a text
// with many brackets is first tried in part. In such a part each open bracket may count twice.
void RefuseDeepNestingEarly(const std::string& text, const std::string& file) {
    constexpr size_t kSurelyTooDeep = 3 * ConfigTreeBuilder::kDeepest;
    size_t brackets = 0;
    size_t nextTrial = 1024;
    for (size_t at = 0; at < text.size(); ++at) {
        if ((text[at] != '[' && text[at] != '{') || ++brackets < nextTrial) continue;
        nextTrial *= 8;
        ConfigTreeBuilder trial(file, kSurelyTooDeep);
        try {
            // Whole characters, and a line end, after which an open quote is no error.
            ParseInto(trial, text.substr(0, at - at % sizeof(char32_t)) + InEncodingOf(text, '\n'));
        } catch (const ConfigError&) {
            if (trial.depth() == kSurelyTooDeep) throw;
        }
    }
}

void Replay(const YAML::Node& node, ConfigTreeBuilder& tree) {
    const int line = node.IsDefined() ? LineOf(node.Mark()) : 0;
    if (!node.IsDefined() || node.IsNull()) return tree.addLeaf({}, line, 0);
    if (node.IsScalar()) return tree.addLeaf(ConfigNode::Scalar(node.Scalar()), line, 0);
    tree.open(node.IsMap() ? NodeKind::map : NodeKind::list, line, 0);
    for (const auto& child : node) {
        if (node.IsMap()) Replay(child.first, tree);
        Replay(node.IsMap() ? child.second : child, tree);
    }
    tree.close();
}

void EmitText(YAML::Emitter& out, const std::string& text) {
    // The emitter would leave a lone CR bare, and that reads back as a line end.
    if (text.find('\r') != std::string::npos) out << YAML::DoubleQuoted;
    out << text;
}

void EmitNode(YAML::Emitter& out, const ConfigNode& node, bool hideSecrets) {
    const bool isMap = node.kind == NodeKind::map;
    if (hideSecrets && node.secret) {
        out << kHiddenSecret;
    } else if (node.kind == NodeKind::null) {
        out << YAML::Null;
    } else if (node.kind == NodeKind::scalar) {
        EmitText(out, node.text);
    } else {
        if (node.children().empty()) out << YAML::Flow;
        out << (isMap ? YAML::BeginMap : YAML::BeginSeq);
        for (const ConfigNode& child : node.children()) {
            if (isMap) EmitText(out, child.key);
            EmitNode(out, child, hideSecrets);
        }
        out << (isMap ? YAML::EndMap : YAML::EndSeq);
    }
}

}  // namespace

std::vector<ConfigNode> detail::ParseYaml(std::string_view text, const std::string& file) {
    ConfigTreeBuilder tree(file);
    if (text.size() > kLargestYamlText) {
        tree.fail(0, fmt::format("larger than {} MiB", kLargestYamlText >> 20));
    }
    const std::string prepared = PrepareForParser(text);
    RefuseDeepNestingEarly(prepared, file);
    ParseInto(tree, prepared);
    return tree.takeDocuments();
}

ConfigNode detail::ConvertYaml(const YAML::Node& root) {
    ConfigTreeBuilder tree("yaml");
    Replay(root, tree);
    return tree.takeDocuments().front();
}

ConfigNode detail::ParseCastText(const std::string& text) {
    try {
        ConfigNode node = ConfigNode::Parse(text);
        if (node.sharedChildren) return node;
    } catch (const ConfigError&) {
        // Text that is not YAML is a scalar like any other.
    }
    return ConfigNode::Scalar(text);
}

ConfigNode ConfigNode::Scalar(std::string text) {
    ConfigNode node;
    node.kind = Kind::scalar;
    node.text = std::move(text);
    return node;
}

ConfigNode ConfigNode::Parent(Kind kind, std::vector<ConfigNode> children) {
    ConfigNode node;
    node.kind = kind;
    node.sharedChildren = std::make_shared<const std::vector<ConfigNode>>(std::move(children));
    return node;
}

ConfigNode ConfigNode::Parse(std::string_view yaml) {
    const std::vector<ConfigNode> documents = detail::ParseYaml(yaml, "");
    if (documents.size() > 1) throw ConfigError("expected one YAML document, but found several");
    return documents.empty() ? ConfigNode() : documents.front();
}

std::string ConfigNode::toString(bool hideSecrets) const {
    if (hideSecrets && secret) return kHiddenSecret;
    if (!sharedChildren) return text;
    YAML::Emitter out;
    EmitNode(out, *this, hideSecrets);
    return out.c_str();
}

std::string ConfigNode::where() const {
    if (!file) return {};
    return line > 0 ? fmt::format("{}:{}", *file, line) : *file;
}

}  // namespace sylar
