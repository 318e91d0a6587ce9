// The one vertex shader, and the fragment shaders by name.
import * as exported from './node_modules/@paper-design/shaders/dist/index.js';
import { vertexShaderSource } from './node_modules/@paper-design/shaders/dist/vertex-shader.js';

const suffix = 'FragmentShader';
const fragments = Object.entries(exported)
  .filter(([name]) => name.endsWith(suffix))
  .map(([name, text]) => [name.slice(0, -suffix.length), text]);

export default [vertexShaderSource, Object.fromEntries(fragments)];
