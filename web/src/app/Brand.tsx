import logo from "./logo.svg";

export const Brand = () => (
  <span class="brand">
    <img src={logo} alt="" width={24} height={24} />
    saltgate
  </span>
);
