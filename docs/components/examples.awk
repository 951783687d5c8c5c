# Turns each page's ```cpp block into a test that it prints the page's ```text block.

BEGIN { print "#include \"frcnn/docs/components/run_example.h\"" }

/^```cpp$/ { block = "code"; code = ""; next }
/^```text$/ { block = "output"; output = ""; next }

/^```$/ {
  if (block == "output") {
    name = FILENAME
    gsub(/.*\/|\.md$/, "", name)
    gsub(/[^a-z]/, "_", name)
    print "namespace frcnn {"
    print "TEST(DocsExampleTest, " name ") {"
    print "const auto example = []() -> absl::Status {\n" code "return absl::OkStatus();\n};"
    print "ExpectToPrint(example, R\"(" output ")\");\n}\n}"
    tested[FILENAME]
  }
  block = ""
}

block == "code" && /^#include/ { print; next }
block == "code" { code = code $0 "\n" }
block == "output" { output = output $0 "\n" }

END {
  for (i = 1; i < ARGC; ++i) {
    if (!(ARGV[i] in tested)) print "#error " ARGV[i] " has no example with its output"
  }
}
