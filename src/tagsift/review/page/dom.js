// A screen is a tree of `h` values, which `patch` applies to the page. Users' text only ever
// becomes text nodes.

// h("button#save.primary", { onclick }, "Save"). An element with a new `key` is made afresh.
function h(selector, ...rest) {
  const isProps = rest[0]?.constructor === Object && !rest[0].selector;
  return { selector, props: isProps ? rest.shift() : {}, children: rest.flat(Infinity) };
}

// A child that is absent keeps its place, so that its siblings keep their elements and the focus.
function patch(parent, children) {
  children.forEach((child, at) => {
    let node = parent.childNodes[at];
    const kind = child?.selector ? `${child.selector} ${child.props.key}` : "text";
    if (node?.kind !== kind) {
      const made = child?.selector ? create(child.selector) : new Text();
      made.kind = kind;
      node ? node.replaceWith(made) : parent.append(made);
      node = made;
    }
    if (child?.selector) {
      patch(node, child.children);
      setProps(node, child.props);
    } else if (node.data !== (child || "")) node.data = child || "";
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function create(selector) {
  const [name, ...marks] = selector.split(/(?=[#.])/);
  const node = document.createElement(name);
  for (const mark of marks) mark[0] === "#" ? (node.id = mark.slice(1)) : node.classList.add(mark.slice(1));
  return node;
}

function setProps(node, props) {
  for (const name of Object.keys({ ...node.props, ...props })) {
    const value = props[name];
    // A handler that returned false would cancel its event.
    if (name.startsWith("on")) node[name] = (event) => void value?.(event);
    else if (["value", "checked", "style"].includes(name)) {
      if (node[name] !== value) node[name] = value ?? null;
    } else if (name !== "key" && value !== node.props?.[name]) {
      const isAbsent = value == null || (value === false && !name.startsWith("aria-"));
      isAbsent ? node.removeAttribute(name) : node.setAttribute(name, value);
    }
  }
  node.props = props;
}

const byId = (id) => document.getElementById(id);
