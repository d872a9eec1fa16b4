// The rules for assets/plugins. They are here because this folder has the linter and pi's types.
import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  ...typescript.configs.strict,
  { rules: { "@typescript-eslint/explicit-function-return-type": "error" } },
];
