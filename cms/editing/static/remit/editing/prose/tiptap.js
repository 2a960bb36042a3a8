// Tiptap and ProseMirror, as django-prose-editor ships them.
export * from "../../../django_prose_editor/editor.js";
